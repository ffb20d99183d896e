//! Scenes as links and as files.
//!
//! A link's fragment is the format's version, a dot, and the scene: deflated against a
//! dictionary of common SIL, in URL-safe base64. A file or a draft is the scene as JSON.

mod trim;

use std::{fmt, io::Read};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use flate2::{Compress, Compression, Crc, Decompress, read};
use serde::Deserialize;

use crate::scene::Scene;

const FORMAT: u32 = 1;
/// Links of format 1 can be read only with exactly these bytes.
const DICTIONARY: &[u8] = include_bytes!("dictionary-1.txt");

/// Chat programs and mail clients leave a link of this many characters whole.
pub const SHORT_LINK: usize = 2000;
/// Every browser opens a link of this many characters.
pub const LONGEST_LINK: usize = 500_000;
/// A short link can unpack to a thousand times its size, so there is a limit on that too.
const LARGEST_SCENE: usize = 16 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkError {
    NotAScene,
    Newer { format: u32 },
    Damaged,
    TooLarge,
}

impl fmt::Display for LinkError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAScene => write!(out, "this is not something that silscope has saved"),
            Self::Newer { format } => {
                write!(
                    out,
                    "a newer silscope made this, in format {format}; this one reads format {FORMAT}"
                )
            }
            Self::Damaged => {
                write!(out, "the link is cut off or damaged; ask for it again, or for a file")
            }
            Self::TooLarge => write!(
                out,
                "this is too large for a link, which holds {LONGEST_LINK} characters that unpack \
                 to at most {} MB; share one function's step, or a file",
                LARGEST_SCENE >> 20
            ),
        }
    }
}

impl std::error::Error for LinkError {}

/// A link to the page at `base`. If it would be long, the comments that swiftc generates are left
/// out of the source.
pub fn encode(scene: &Scene, base: &str) -> Result<String, LinkError> {
    let base = base.split('#').next().unwrap_or(base);
    let link = |source: &str| Ok(format!("{base}#{FORMAT}.{}", pack(scene, source)?));
    // Nothing compresses well enough for a source this long to make a short link.
    if scene.source.len() < 100 * SHORT_LINK
        && let Ok(exact) = link(&scene.source)
        && exact.len() <= SHORT_LINK
    {
        return Ok(exact);
    }
    link(&trim::without_generated_comments(&scene.source))
}

/// The source follows the JSON as it is, because escapes would not match the dictionary. A checksum
/// comes first.
fn pack(scene: &Scene, source: &str) -> Result<String, LinkError> {
    let settings = Scene { source: String::new(), ..scene.clone() };
    let text =
        serde_json::to_string(&settings).expect("a scene holds only what JSON can") + "\n" + source;
    if text.len() > LARGEST_SCENE {
        return Err(LinkError::TooLarge);
    }
    let mut compress = Compress::new(Compression::best(), false);
    compress.set_dictionary(DICTIONARY).expect("a new stream takes a dictionary");
    let mut packed = checksum(text.as_bytes()).to_vec();
    read::ZlibEncoder::new_with_compress(text.as_bytes(), compress)
        .read_to_end(&mut packed)
        .expect("compressing in memory cannot fail");
    let fragment = URL_SAFE_NO_PAD.encode(packed);
    if fragment.len() > LONGEST_LINK { Err(LinkError::TooLarge) } else { Ok(fragment) }
}

/// Reads a link, or its fragment alone.
pub fn decode(link: &str) -> Result<Scene, LinkError> {
    let fragment = link.rsplit('#').next().unwrap_or(link).trim();
    let (format, data) = fragment.split_once('.').unwrap_or((fragment, ""));
    check_format(format.parse().map_err(|_| LinkError::NotAScene)?)?;
    if data.len() > LONGEST_LINK {
        return Err(LinkError::TooLarge);
    }
    let packed = URL_SAFE_NO_PAD.decode(data).map_err(|_| LinkError::Damaged)?;
    let (sum, packed) = packed.split_first_chunk().ok_or(LinkError::Damaged)?;
    let mut decompress = Decompress::new(false);
    decompress.set_dictionary(DICTIONARY).expect("a new stream takes a dictionary");
    let mut bytes = Vec::new();
    read::ZlibDecoder::new_with_decompress(packed, decompress)
        .take(LARGEST_SCENE as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|_| LinkError::Damaged)?;
    if bytes.len() > LARGEST_SCENE {
        return Err(LinkError::TooLarge);
    }
    let text = str::from_utf8(&bytes).ok().filter(|_| checksum(&bytes) == *sum);
    let (settings, source) =
        text.and_then(|text| text.split_once('\n')).ok_or(LinkError::Damaged)?;
    let settings: Scene = serde_json::from_str(settings).map_err(|_| LinkError::Damaged)?;
    Ok(Scene { source: source.into(), ..settings })
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}

fn check_format(format: u32) -> Result<(), LinkError> {
    match format {
        FORMAT => Ok(()),
        0 => Err(LinkError::NotAScene),
        _ => Err(LinkError::Newer { format }),
    }
}

#[derive(Deserialize)]
struct Saved<T> {
    silscope: u32,
    scene: T,
}

/// Reads a `.silscope` file or a draft.
pub fn restore(text: &str) -> Result<Scene, LinkError> {
    let unread = |_| LinkError::NotAScene;
    let header: Saved<serde::de::IgnoredAny> = serde_json::from_str(text).map_err(unread)?;
    check_format(header.silscope)?;
    Ok(serde_json::from_str::<Saved<Scene>>(text).map_err(unread)?.scene)
}
