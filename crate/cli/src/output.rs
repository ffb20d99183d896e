//! Where results go.

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use crate::{Result, source::refuse};

/// A file, or standard output. Nothing is written until the result is whole, so a refusal leaves an
/// older file as it was.
pub struct Output(pub Option<PathBuf>);

impl Output {
    fn file(&self) -> Option<&Path> {
        self.0.as_deref().filter(|path| *path != Path::new("-"))
    }

    pub fn is_terminal(&self) -> bool {
        self.file().is_none() && io::IsTerminal::is_terminal(&io::stdout())
    }

    pub fn write(&self, result: impl AsRef<[u8]>) -> Result {
        match self.file() {
            Some(path) => fs::write(path, result)
                .map_err(|cause| refuse(format!("cannot write {}: {cause}", path.display()))),
            None => to_stream(io::stdout().lock(), result.as_ref()),
        }
    }

    /// Colours reach only a terminal that wants them.
    pub fn write_styled(&self, result: &str) -> Result {
        match self.file() {
            Some(_) => self.write(anstream::adapter::strip_str(result).to_string()),
            None => to_stream(anstream::stdout().lock(), result.as_bytes()),
        }
    }
}

/// A reader that has seen enough and closes the pipe is no error.
fn to_stream(mut stream: impl Write, bytes: &[u8]) -> Result {
    match stream.write_all(bytes).and_then(|()| stream.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(refuse(format!("cannot write the result: {cause}")))
        }
        _ => Ok(()),
    }
}
