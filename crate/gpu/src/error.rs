//! Why a kernel gave no answers.

use std::fmt;

use silscope_shader::limits::MAX_INLINED_INSTRUCTIONS;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// WebGPU is missing or has no adapter.
    NoAdapter(String),
    /// The [`Gpu`](crate::Gpu) is of no more use; a new one may work.
    DeviceLost(String),
    /// The driver stopped repeating a loop, so its answers would be wrong.
    LoopsCutShort {
        adapter: String,
    },
    TooLarge,
    TooManyLanes {
        most: usize,
    },
    /// naga or the browser refused what we wrote, or the adapter lacks the resources for it.
    Rejected(String),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoAdapter(_) if cfg!(target_arch = "wasm32") => {
                out.write_str("this browser offers no WebGPU adapter")
            }
            Self::NoAdapter(why) => write!(
                out,
                "no GPU was found ({why}); on Linux, install the Vulkan loader and a driver, or set \
                 VK_ICD_FILENAMES to the vk_swiftshader_icd.json that comes with Chromium"
            ),
            Self::DeviceLost(why) => {
                write!(out, "the GPU was lost ({why}); run again to reopen it")
            }
            Self::LoopsCutShort { adapter } => write!(
                out,
                "the driver of {adapter} cuts long loops short, so its answers would be wrong; use \
                 another driver, such as SwiftShader"
            ),
            Self::TooLarge => write!(
                out,
                "the kernel has over {MAX_INLINED_INSTRUCTIONS} instructions once its calls are \
                 inlined, which is too many for a GPU's driver"
            ),
            Self::TooManyLanes { most } => {
                write!(out, "one run takes at most {most} calls of this kernel")
            }
            Self::Rejected(why) => write!(out, "WebGPU refused the kernel: {why}"),
        }
    }
}

impl std::error::Error for Error {}
