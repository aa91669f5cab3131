//! Opens a file, tells its format by its first bytes, and yields its chunks.

use std::{
    fs::File,
    io::{self, Cursor, Read},
    path::Path,
};

use clr_record::{Error, ErrorKind, Location};

use crate::{
    blocks::{Blocks, count},
    counting::{ByteCount, Counting},
    delimited,
    dialect::{Dialect, Expected},
    json,
    row::Chunks,
};

/// How much of a text file is looked at to tell JSON from a table, and to find its separator and
/// header.
const PREVIEW_BYTES: usize = 1 << 20;
/// Enough to hold every signature below.
const SIGNATURE_BYTES: usize = 6;

#[derive(Clone, Copy)]
enum Container {
    Parquet,
    Gzip,
    Zstd,
    Archive,
    ArrowFile,
    ArrowStream,
    Text,
}

const SIGNATURES: [(&[u8], Container); 6] = [
    (b"PAR1", Container::Parquet),
    (b"\x1f\x8b", Container::Gzip),
    (b"\x28\xb5\x2f\xfd", Container::Zstd),
    (b"PK\x03\x04", Container::Archive),
    (b"ARROW1", Container::ArrowFile),
    (b"\xff\xff\xff\xff", Container::ArrowStream),
];

/// UTF-8 as it is, and UTF-16 by its byte-order mark.
pub(crate) fn decoded(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
}

fn first_bytes(reader: &mut impl Read, len: usize) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    reader.take(len as u64).read_to_end(&mut start)?;
    Ok(start)
}

/// The chunks of the file at `path`. Bytes read are added to `progress`.
pub(crate) fn open(
    path: &Path,
    expected: Expected<'_>,
    progress: &ByteCount,
) -> Result<Box<dyn Chunks>, Error> {
    let location = Location::of(path);
    let failed = |cause| location.io_error(cause);
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(failed)?)
    };
    let mut source = Counting {
        source,
        count: progress.clone(),
    };
    let start = first_bytes(&mut source, SIGNATURE_BYTES).map_err(failed)?;
    let known = SIGNATURES
        .iter()
        .find(|(signature, _)| start.starts_with(signature));
    let whole = Cursor::new(start).chain(source);
    let unsupported = |cause: &str| Err(Error::new(ErrorKind::Unsupported, cause).at(&location));
    match known.map_or(Container::Text, |&(_, container)| container) {
        #[cfg(feature = "parquet")]
        Container::Parquet => crate::parquet::open(path, whole, location, progress.clone()),
        #[cfg(not(feature = "parquet"))]
        Container::Parquet => {
            unsupported("this build does not read Parquet; turn on the `parquet` feature")
        }
        #[cfg(feature = "compressed")]
        Container::Gzip => open_text(
            path,
            flate2::read::MultiGzDecoder::new(whole),
            expected,
            location,
        ),
        #[cfg(feature = "compressed")]
        Container::Zstd => {
            let text = zstd::Decoder::new(whole).map_err(failed)?;
            open_text(path, text, expected, location)
        }
        #[cfg(not(feature = "compressed"))]
        Container::Gzip | Container::Zstd => {
            unsupported("this build does not decompress; turn on the `compressed` feature")
        }
        #[cfg(feature = "arrow")]
        Container::ArrowFile => {
            crate::arrow::open(path, whole, crate::arrow::Framing::File, location)
        }
        #[cfg(feature = "arrow")]
        Container::ArrowStream => {
            crate::arrow::open(path, whole, crate::arrow::Framing::Stream, location)
        }
        #[cfg(not(feature = "arrow"))]
        Container::ArrowFile | Container::ArrowStream => {
            unsupported("this build does not read Arrow; turn on the `arrow` feature")
        }
        Container::Archive => {
            #[cfg(feature = "compressed")]
            if let Some(opened) = crate::archive::open(path, &location) {
                return opened;
            }
            unsupported("this is an archive or a workbook; unpack it, or save it as CSV")
        }
        Container::Text => open_text(path, whole, expected, location),
    }
}

pub(crate) fn open_text(
    path: &Path,
    bytes: impl Read + 'static,
    expected: Expected<'_>,
    location: Location,
) -> Result<Box<dyn Chunks>, Error> {
    let mut text = decoded(bytes);
    let mut start = Vec::new();
    let previewed = (&mut text)
        .take(PREVIEW_BYTES as u64)
        .read_to_end(&mut start);
    previewed.map_err(|cause| location.io_error(cause))?;
    let (preview, _) = encoding_rs::UTF_8.decode_without_bom_handling(&start);
    if preview.trim().is_empty() && preview.len() < PREVIEW_BYTES {
        return Err(location.error("the file is empty"));
    }
    let blocks_from = |place: usize| Blocks::new(Cursor::new(start[place..].to_vec()).chain(text));
    if is_named_json(path) || looks_like_json(&preview) {
        return Ok(json::open(blocks_from(0), &preview, location));
    }
    let dialect = Dialect::of(&start, &preview, expected).map_err(|error| error.at(&location))?;
    let line = 1 + count(dialect.line_end, &start[..dialect.header_end]);
    Ok(delimited::open(
        blocks_from(dialect.header_end),
        dialect,
        line,
        location,
    ))
}

fn is_named_json(path: &Path) -> bool {
    ["json", "jsonl", "ndjson"].contains(&crate::folders::extension(path).as_str())
}

/// A broken first line must not make JSON Lines look like a table, so the second counts too.
fn looks_like_json(preview: &str) -> bool {
    let second_line = preview.lines().nth(1).unwrap_or_default();
    preview.trim_start().starts_with(['{', '[']) || second_line.starts_with("{\"")
}
