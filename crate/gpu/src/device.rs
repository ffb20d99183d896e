//! Opens an adapter, compiles WGSL, and dispatches it over two buffers of words.

use std::sync::{Arc, OnceLock};

use silscope_shader::layout::WORKGROUP_SIZE;
use wgpu::{BufferUsages as Usage, ErrorFilter};

use crate::Error;

#[derive(Clone)]
pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    name: String,
    /// Why the device was lost.
    loss: Arc<OnceLock<String>>,
}

/// A compute shader whose entry point `main` has groups of [`WORKGROUP_SIZE`] lanes. It reads the
/// words at binding 0 and writes those at binding 1.
pub struct Pipeline {
    pub(crate) gpu: Gpu,
    pipeline: wgpu::ComputePipeline,
}

impl Gpu {
    pub async fn open() -> Result<Self, Error> {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let instance = wgpu::Instance::new(descriptor);
        let adapter = instance.request_adapter(&options).await;
        let adapter = adapter.map_err(|error| Error::NoAdapter(error.to_string()))?;
        let request = wgpu::DeviceDescriptor {
            required_limits: wgpu::Limits::downlevel_defaults(),
            ..Default::default()
        };
        let opened = adapter.request_device(&request).await;
        let (device, queue) = opened.map_err(|error| Error::NoAdapter(error.to_string()))?;

        let loss = Arc::new(OnceLock::new());
        let reason = Arc::clone(&loss);
        device.set_device_lost_callback(move |kind, message| {
            reason.get_or_init(|| if message.is_empty() { format!("{kind:?}") } else { message });
        });
        let name = Some(adapter.get_info().name).filter(|name| !name.is_empty());
        Ok(Self { device, queue, name: name.unwrap_or_else(|| "WebGPU".into()), loss })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// A lost device runs nothing more; open another.
    pub fn is_lost(&self) -> bool {
        self.loss.get().is_some()
    }

    /// Gives up the device, as if it had been lost.
    pub fn close(&self) {
        self.loss.get_or_init(|| "it was closed".into());
        self.device.destroy();
    }

    fn check_loss(&self) -> Result<(), Error> {
        self.loss.get().map_or(Ok(()), |why| Err(Error::DeviceLost(why.clone())))
    }

    /// Turns whatever WebGPU objects to in `work` into an error.
    async fn checked<T>(&self, work: impl FnOnce(&wgpu::Device) -> T) -> Result<T, Error> {
        self.check_loss()?;
        let filters = [ErrorFilter::Internal, ErrorFilter::OutOfMemory, ErrorFilter::Validation];
        let [internal, memory, validation] =
            filters.map(|filter| self.device.push_error_scope(filter));
        let made = work(&self.device);
        let mut first = None;
        for error in [validation.pop(), memory.pop(), internal.pop()] {
            first = first.or(error.await);
        }
        self.check_loss()?;
        first.map_or(Ok(made), |error| Err(Error::Rejected(error.to_string())))
    }

    pub async fn compile(&self, wgsl: &str) -> Result<Pipeline, Error> {
        let source = wgpu::ShaderSource::Wgsl(wgsl.into());
        let module = wgpu::ShaderModuleDescriptor { label: None, source };
        let module = self.checked(|device| device.create_shader_module(module)).await?;
        let descriptor = wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: Some("main"),
            compilation_options: Default::default(),
            cache: None,
        };
        let pipeline = self.checked(|device| device.create_compute_pipeline(&descriptor)).await?;
        Ok(Pipeline { gpu: self.clone(), pipeline })
    }
}

impl Pipeline {
    /// Runs so many lanes, rounded up to whole groups, and gives the output buffer.
    pub async fn dispatch(
        &self,
        input: &[u32],
        output_words: usize,
        lanes: u32,
    ) -> Result<Vec<u32>, Error> {
        let Gpu { device, .. } = &self.gpu;
        let readable = self.gpu.checked(|_| self.submit(input, output_words, lanes)).await?;
        let (sender, mapped) = futures_channel::oneshot::channel();
        let lost = |error: &dyn std::fmt::Display| {
            Error::DeviceLost(self.gpu.loss.get_or_init(|| error.to_string()).clone())
        };
        let map =
            |_: &_| readable.map_async(wgpu::MapMode::Read, .., |done| drop(sender.send(done)));
        self.gpu.checked(map).await?;
        // A browser polls by itself, and refuses to be waited for.
        if cfg!(not(target_arch = "wasm32")) {
            device.poll(wgpu::PollType::wait_indefinitely()).map_err(|error| lost(&error))?;
        }
        mapped.await.map_err(|error| lost(&error))?.map_err(|error| lost(&error))?;
        let bytes = readable.get_mapped_range(..).map_err(|error| lost(&error))?;
        let mut words = vec![0; output_words];
        bytemuck::cast_slice_mut(&mut words).copy_from_slice(&bytes);
        drop(bytes);
        readable.destroy();
        Ok(words)
    }

    /// Gives the buffer that the output will be copied to.
    fn submit(&self, words: &[u32], output_words: usize, lanes: u32) -> wgpu::Buffer {
        let Gpu { device, queue, .. } = &self.gpu;
        let buffer = |words: usize, usage| {
            let size = 4 * words as u64;
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let input = buffer(words.len(), Usage::STORAGE | Usage::COPY_DST);
        let output = buffer(output_words, Usage::STORAGE | Usage::COPY_SRC);
        let readable = buffer(output_words, Usage::MAP_READ | Usage::COPY_DST);
        queue.write_buffer(&input, 0, bytemuck::cast_slice(words));
        let entries = [(0, &input), (1, &output)].map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        });
        let layout = &self.pipeline.get_bind_group_layout(0);
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        });

        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(lanes.div_ceil(WORKGROUP_SIZE), 1, 1);
        drop(pass);
        encoder.copy_buffer_to_buffer(&output, 0, &readable, 0, None);
        queue.submit([encoder.finish()]);
        input.destroy();
        output.destroy();
        readable
    }
}
