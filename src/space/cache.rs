//! Compiled kernels on disk, named by a hash of all that went into them.
//!
//! A file is the hash of its binary, then the binary. The cache is disposable: a file that cannot
//! be read or written, or fails its hash, only costs a compilation.

use std::{
    cmp::Reverse,
    env,
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use xxhash_rust::xxh3::{Xxh3, xxh3_128};

const MOST_BYTES: u64 = 512 << 20;
/// Only files with this ending are ever removed, since the user may name a folder with others.
const ENDING: &str = ".sokko-kernel";

pub struct Entry(Option<PathBuf>);

fn folder() -> Option<PathBuf> {
    let chosen = env::var_os("SOKKO_CACHE_DIR").filter(|folder| !folder.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("sokko")))
}

impl Entry {
    pub fn of<'a>(inputs: impl Iterator<Item = &'a str>) -> Self {
        let mut hasher = Xxh3::new();
        for input in inputs {
            hasher.update(input.as_bytes());
            hasher.update(&[0]);
        }
        Self(folder().map(|folder| folder.join(format!("{:032x}{ENDING}", hasher.digest128()))))
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let (mut file, mut contents) = (File::open(self.0.as_ref()?).ok()?, Vec::new());
        // Anyone can compute a hash, so in a shared folder another user could plant code.
        #[cfg(unix)]
        // SAFETY: the call has no preconditions.
        if std::os::unix::fs::MetadataExt::uid(&file.metadata().ok()?) != unsafe { libc::geteuid() }
        {
            return None;
        }
        file.read_to_end(&mut contents).ok()?;
        let _ = file.set_modified(SystemTime::now());
        let (hash, binary) = contents.split_first_chunk()?;
        (u128::from_le_bytes(*hash) == xxh3_128(binary)).then(|| binary.to_vec())
    }

    pub fn write(&self, binary: &[u8]) {
        let _ = self.try_write(binary);
    }

    fn try_write(&self, binary: &[u8]) -> io::Result<()> {
        let Some((path, folder)) = self.0.as_ref().and_then(|path| Some((path, path.parent()?)))
        else {
            return Ok(());
        };
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        trim(folder, MOST_BYTES.saturating_sub(binary.len() as u64))?;

        // Renamed into place, so another process sees the whole file or none.
        let mut file = tempfile::Builder::new().suffix(ENDING).tempfile_in(folder)?;
        file.write_all(&xxh3_128(binary).to_le_bytes())?;
        file.write_all(binary)?;
        file.persist(path)?;
        Ok(())
    }
}

/// Keeps the files that were used last.
fn trim(folder: &Path, most_bytes: u64) -> io::Result<()> {
    let files = fs::read_dir(folder)?.flatten().filter_map(|file| {
        let facts = file.file_name().to_str()?.ends_with(ENDING).then(|| file.metadata())?.ok()?;
        Some((Reverse(facts.modified().ok()?), facts.len(), file.path()))
    });
    let (mut files, mut total) = (Vec::from_iter(files), 0);
    files.sort_unstable();
    for (_, bytes, path) in files {
        total += bytes;
        if total > most_bytes {
            // Another process may have been quicker.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}
