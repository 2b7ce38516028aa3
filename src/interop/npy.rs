//! NumPy's `.npy` files.

use std::{
    fmt::Display,
    fs::{self, File},
    io::{self, BufReader, BufWriter, Seek, Write},
    path::Path,
};

use npyz::{AutoSerialize, DType, Deserialize, NpyFile, Order, WriteOptions, WriterBuilder};

use crate::{
    Element, Error, ErrorKind, HostView, Layout, Result, Space, View, ViewRef,
    containers::{DynView, ranked},
    kernel::panic::catch,
    view::MAX_RANK,
};

/// An element that NumPy has a type for.
pub trait NpyElement: Element + sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        type Stored: super::AutoSerialize + super::Deserialize;

        fn stored(self) -> Self::Stored;
        fn loaded(stored: Self::Stored) -> Self;
    }
}

macro_rules! elements {
    ($($element:ty as $stored:ty),*) => {$(
        impl NpyElement for $element {}

        impl sealed::Sealed for $element {
            type Stored = $stored;

            fn stored(self) -> $stored {
                self as _
            }

            fn loaded(stored: $stored) -> Self {
                stored as _
            }
        }
    )*};
    ($($element:ty),*) => { elements!($($element as $element),*); };
}

elements!(bool, u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);
elements!(usize as u64, isize as i64);
#[cfg(feature = "half")]
elements!(half::f16);
#[cfg(feature = "complex")]
elements!(num_complex::Complex32, num_complex::Complex64);

/// What a file says of its array.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// NumPy's code without the byte order, such as `f8`.
    pub element: String,
    /// The length of each axis.
    pub extents: Vec<usize>,
}

fn code_of(dtype: &DType) -> String {
    dtype.descr().trim_matches(['\'', '<', '>', '|']).to_owned()
}

fn failure(doing: &str, path: &Path, cause: impl Display) -> Error {
    Error::unplaced(ErrorKind::File, format!("{doing} {}: {cause}", path.display()))
}

/// Also gives the bytes after the header, if the file has a length.
fn open(path: &Path) -> Result<(Header, NpyFile<BufReader<File>>, Option<u64>)> {
    let unreadable = |cause: io::Error| failure("reading", path, cause);
    let mut reader = BufReader::with_capacity(1 << 16, File::open(path).map_err(unreadable)?);
    // npyz multiplies the extents with no check.
    let header = catch(|| npyz::NpyHeader::from_reader(&mut reader));
    let header = header.map_err(|_| failure("reading", path, "its header is damaged"))?.map_err(
        |cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => {
                failure("reading", path, "it is cut off within its header")
            }
            io::ErrorKind::InvalidData => {
                failure("reading", path, format!("it is no .npy file: {cause}"))
            }
            _ => unreadable(cause),
        },
    )?;
    let length =
        reader.get_ref().metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
    let left = length
        .zip(reader.stream_position().ok())
        .map(|(length, start)| length.saturating_sub(start));
    let extents = header.shape().iter().map(|extent| *extent as usize).collect();
    Ok((
        Header { element: code_of(&header.dtype()), extents },
        NpyFile::with_header(header, reader),
        left,
    ))
}

/// Reads only the start of a file.
#[track_caller]
pub fn header(path: impl AsRef<Path>) -> Result<Header> {
    open(path.as_ref()).map(|(header, ..)| header).map_err(Error::at_caller())
}

/// With eight axes, and the number that the file has.
fn read<T: NpyElement>(path: &Path, rank: Option<usize>) -> Result<(HostView<T, MAX_RANK>, usize)> {
    let (Header { element, extents }, file, bytes_left) = open(path)?;
    let (label, wanted) = (path.display().to_string(), code_of(&T::Stored::default_dtype()));
    let refuse = |cause: String| failure("reading", path, cause);
    if element != wanted {
        return Err(refuse(format!("it holds the type {element}, and not {wanted}")));
    }
    if let Some(rank) = rank.filter(|rank| *rank != extents.len()) {
        return Err(refuse(format!("it has the shape {extents:?}, and not {rank} axes")));
    }
    let padded = DynView::<T>::pad(&label, &extents)?;
    let layout = if file.order() == Order::Fortran {
        Layout::column_major(padded)
    } else {
        Layout::row_major(padded)
    };
    let bytes = layout.bytes::<T>(&label)?;
    let cut_off =
        || refuse(format!("it is cut off: its header promises {} elements", layout.len()));
    if bytes_left.is_some_and(|left| left < bytes as u64) {
        return Err(cut_off());
    }

    let mut flat = HostView::<T, 1>::zeros(&label, [layout.len()])?;
    let stored = file.data::<T::Stored>().map_err(|cause| refuse(cause.to_string()))?;
    for (element, stored) in flat.as_mut_slice().expect("it has no gaps").iter_mut().zip(stored) {
        *element = T::loaded(stored.map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => cut_off(),
            _ => refuse(cause.to_string()),
        })?);
    }
    // SAFETY: the layout is dense, and has as many elements.
    Ok((unsafe { flat.reshape(0, layout) }, extents.len()))
}

/// The array of a file with `R` axes, labelled with its path and in its order.
#[track_caller]
pub fn load<T: NpyElement, const R: usize>(path: impl AsRef<Path>) -> Result<HostView<T, R>> {
    read(path.as_ref(), Some(R))
        .and_then(|(padded, rank)| ranked(padded, rank))
        .map_err(Error::at_caller())
}

/// The same on `space`, with as many axes as the file has.
#[track_caller]
pub fn load_dyn<T: NpyElement>(space: &Space, path: impl AsRef<Path>) -> Result<DynView<T>> {
    let (padded, rank) = read(path.as_ref(), None).map_err(Error::at_caller())?;
    Ok(DynView::of_padded(View::from(padded).to_space(space)?, rank))
}

/// Writes a view of any space in row-major order. A file that was there stays unless all goes well.
#[track_caller]
pub fn save<'v, T: NpyElement, const R: usize>(
    path: impl AsRef<Path>,
    view: impl Into<ViewRef<'v, T, R>>,
) -> Result<()> {
    let (path, view) = (path.as_ref(), view.into());
    let (shape, elements) = (view.extents().map(|extent| extent as u64), view.to_vec()?);
    let write = |file: &File| {
        let mut buffered = BufWriter::with_capacity(1 << 16, file);
        let mut writer =
            WriteOptions::new().default_dtype().shape(&shape).writer(&mut buffered).begin_nd()?;
        writer.extend(elements.into_iter().map(T::stored))?;
        writer.finish().and_then(|()| buffered.flush())
    };
    replace(path, write)
        .map_err(|cause| failure("writing", path, cause))
        .map_err(Error::at_caller())
}

/// Writes beside the file that `path` leads to, and then renames.
fn replace(path: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // Opening it also shows that it may be written. A pipe or a device cannot be replaced.
    let opened = old.as_ref().map(|_| File::options().write(true).open(path)).transpose()?;
    if let Some(special) = opened.filter(|_| old.as_ref().is_some_and(|old| !old.is_file())) {
        return write(&special);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    // Unlike tempfile's own, such a file gets the usual permissions.
    let new = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    old.map_or(Ok(()), |old| new.as_file().set_permissions(old.permissions()))?;
    write(new.as_file()).and_then(|()| new.as_file().sync_all())?;
    Ok(new.persist(path).map(drop)?)
}
