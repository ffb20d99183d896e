//! Finding every function in a log, without parsing any.

use std::ops::Range;

use hashbrown::HashMap;

/// The versions of one function, each different from the one before.
pub struct Record {
    pub symbol: String,
    /// What swiftc's comment calls it.
    pub comment: Option<String>,
    pub is_external: bool,
    pub versions: Vec<Version>,
    /// The header under which it was printed last.
    last_seen: usize,
}

pub struct Version {
    /// The position of the header that it stands under.
    pub header: usize,
    /// Empty once the function has been removed.
    pub text: Range<usize>,
}

/// A line such as `*** SIL function after #84, stage Mandatory, pass 6: AllocBoxToStack (…)`.
pub struct Header {
    pub pass: String,
    pub stage: String,
}

#[derive(Default)]
pub struct Index {
    pub headers: Vec<Header>,
    pub records: Vec<Record>,
    positions: HashMap<String, usize>,
}

impl Header {
    pub fn parse(line: &str) -> Option<Self> {
        let title = line
            .trim_start_matches(is_margin)
            .strip_prefix("*** ")?
            .trim_end_matches([' ', '*', '\r']);
        title.contains("SIL ").then_some(())?;
        let (place, pass) = match title.split_once(", pass") {
            Some((place, pass)) if !title.contains(" before ") => {
                (place, pass.split_once(": ")?.1.split([' ', ',']).next()?)
            }
            // Whatever differs in a dump from before a pass is the work of one that was not printed.
            Some((place, _)) => (place, UNLISTED_PASS),
            None => (title, UNLISTED_PASS),
        };
        let stage = place.split_once(", stage ").or(place.split_once(" before "));
        Some(Self { pass: pass.into(), stage: stage.map_or("", |(_, stage)| stage).into() })
    }
}

const UNLISTED_PASS: &str = "(not named in the log)";

fn is_margin(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

impl Index {
    pub fn new(text: &str) -> Self {
        let mut index = Self::default();
        let (mut at, mut comment, mut is_whole_module) = (0, None, false);
        while at < text.len() {
            let rest = &text[at..];
            let line = &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())];
            let mut length = line.len();
            if let Some(header) = Header::parse(line) {
                index.close_dump(std::mem::take(&mut is_whole_module));
                index.headers.push(header);
            } else if let Some(remark) = line.strip_prefix("// ") {
                comment = comment.or(Some(remark.trim_end()));
            } else if line.starts_with("sil ") && line.trim_end().ends_with('{') {
                // A log that is cut off ends in the middle of a function.
                let Some(end) = memchr::memmem::find(rest.as_bytes(), b"\n}") else { return index };
                length = end + 2;
                index.add_version(text, at..at + length, line, comment.take());
            } else {
                is_whole_module |= line.starts_with("sil_stage");
                comment = None;
            }
            at = text.ceil_char_boundary(at + length + 1);
        }
        index
    }

    fn add_version(
        &mut self,
        text: &str,
        range: Range<usize>,
        first_line: &str,
        comment: Option<&str>,
    ) {
        let Some(header) = self.headers.len().checked_sub(1) else { return };
        let before_type = first_line.split(" : $").next().unwrap_or_default();
        let Some((qualifiers, symbol)) = before_type.split_once(" @") else { return };
        let position = *self.positions.entry_ref(symbol).or_insert_with(|| {
            self.records.push(Record {
                symbol: symbol.into(),
                comment: comment.map(String::from),
                is_external: qualifiers.contains("_external") || qualifiers.contains(" shared"),
                versions: Vec::new(),
                last_seen: header,
            });
            self.records.len() - 1
        });
        let record = &mut self.records[position];
        record.last_seen = header;
        if record.versions.last().is_none_or(|last| text[last.text.clone()] != text[range.clone()])
        {
            record.versions.push(Version { header, text: range });
        }
    }

    /// What a dump of the whole module lacks has been removed.
    fn close_dump(&mut self, is_whole_module: bool) {
        let Some(header) = self.headers.len().checked_sub(1).filter(|_| is_whole_module) else {
            return;
        };
        for record in self.records.iter_mut().filter(|record| record.last_seen != header) {
            if record.versions.last().is_some_and(|last| !last.text.is_empty()) {
                record.versions.push(Version { header, text: 0..0 });
            }
        }
    }

    pub fn position(&self, symbol: &str) -> Option<usize> {
        self.positions.get(symbol).copied()
    }
}
