//! Compiled kernels on disk, named by a hash of all that went into them.
//!
//! A file is the hash of its binary, then the binary. The cache is disposable: a file that cannot
//! be read or written, or fails its hash, only costs a compilation.

use std::{env, fs, io, io::Write, path::PathBuf};

use xxhash_rust::xxh3::{Xxh3, xxh3_128};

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
        Self(folder().map(|folder| folder.join(format!("{:032x}.kernel", hasher.digest128()))))
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let contents = fs::read(self.0.as_ref()?).ok()?;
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

        // Renamed into place, so another process sees the whole file or none.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&xxh3_128(binary).to_le_bytes())?;
        file.write_all(binary)?;
        file.persist(path)?;
        Ok(())
    }
}
