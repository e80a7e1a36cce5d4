//! The real file system.
//!
//! A script has its own working folder and its own descriptors, so it cannot move or close those of the tool around it.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use hotstep_runtime::{Fd, FileRequest, Reply, Target};
use rustix::fs::{Access, AtFlags, FileType, Mode, OFlags, Timespec, Timestamps};

const STANDARD_STREAMS: usize = 3;

#[derive(Default)]
pub struct Files {
    /// None until the script changes it.
    folder: Option<PathBuf>,
    /// By descriptor. A standard stream is duplicated when it is first used.
    open: Vec<Option<File>>,
}

fn error(number: i32) -> io::Error {
    io::Error::from_raw_os_error(number)
}

fn text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}

impl Files {
    pub fn locate(&self, path: &str) -> PathBuf {
        match &self.folder {
            Some(folder) if !path.is_empty() => folder.join(path),
            _ => path.into(),
        }
    }

    fn slots(&mut self) -> &mut Vec<Option<File>> {
        self.open
            .resize_with(self.open.len().max(STANDARD_STREAMS), || None);
        &mut self.open
    }

    pub fn file(&mut self, fd: Fd) -> io::Result<&File> {
        let slot = self
            .slots()
            .get_mut(fd.0 as usize)
            .ok_or_else(|| error(libc::EBADF))?;
        match slot {
            Some(file) => Ok(file),
            None => Ok(slot.insert(File::from(match fd.0 {
                0 => io::stdin().as_fd().try_clone_to_owned()?,
                1 => io::stdout().as_fd().try_clone_to_owned()?,
                2 => io::stderr().as_fd().try_clone_to_owned()?,
                _ => return Err(error(libc::EBADF)),
            }))),
        }
    }

    /// The standard streams are the process's own.
    pub fn take_all(&mut self) -> Vec<(Fd, File)> {
        let slots = std::mem::take(&mut self.open).into_iter().enumerate();
        let own = slots.skip(STANDARD_STREAMS);
        own.filter_map(|(fd, file)| Some((Fd(fd as u32), file?)))
            .collect()
    }

    pub fn put(&mut self, Fd(fd): Fd, file: File) {
        let (slots, fd) = (self.slots(), fd as usize);
        slots.resize_with(slots.len().max(fd + 1), || None);
        slots[fd] = Some(file);
    }

    fn add(&mut self, file: File) -> usize {
        let slots = self.slots();
        let free = (STANDARD_STREAMS..slots.len()).find(|&fd| slots[fd].is_none());
        let fd = free.unwrap_or_else(|| {
            slots.push(None);
            slots.len() - 1
        });
        slots[fd] = Some(file);
        fd
    }

    pub fn serve(&mut self, request: FileRequest) -> io::Result<Reply> {
        match request {
            FileRequest::CurrentFolder => {
                return Ok(Reply::Text(text(
                    self.folder.clone().map_or_else(std::env::current_dir, Ok)?,
                )));
            }
            FileRequest::Open { path, flags, mode } => {
                let flags = OFlags::from_bits_retain(flags) | OFlags::CLOEXEC;
                let file = rustix::fs::open(self.locate(&path), flags, Mode::from_raw_mode(mode))?;
                return Ok(Reply::Number(self.add(file.into()) as f64));
            }
            FileRequest::Read {
                fd,
                length,
                position,
            } => {
                let (mut file, mut bytes) = (self.file(fd)?, vec![0; length as usize]);
                let count = retried(|| match position {
                    Some(position) => file.read_at(&mut bytes, position),
                    None => file.read(&mut bytes),
                })?;
                bytes.truncate(count);
                return Ok(Reply::Bytes(bytes));
            }
            FileRequest::ReadRest { fd } => {
                let mut bytes = Vec::new();
                self.file(fd)?.read_to_end(&mut bytes)?;
                return Ok(Reply::Bytes(bytes));
            }
            FileRequest::Status(target) => {
                return Ok(status(&match target {
                    Target::Path(path) => fs::metadata(self.locate(&path)),
                    Target::Link(path) => fs::symlink_metadata(self.locate(&path)),
                    Target::Open(fd) => self.file(fd)?.metadata(),
                }?));
            }
            FileRequest::List { path } => return list(&self.locate(&path)),
            FileRequest::RealPath { path } => {
                return Ok(Reply::Text(text(self.locate(&path).canonicalize()?)));
            }
            FileRequest::ReadLink { path } => {
                return Ok(Reply::Text(text(self.locate(&path).read_link()?)));
            }
            FileRequest::ChangeFolder { path } => {
                let folder = self.locate(&path).canonicalize()?;
                // The dot makes this fail for a file, and for a folder that may not be entered.
                fs::metadata(folder.join("."))?;
                self.folder = Some(folder);
            }
            FileRequest::Close { fd } => {
                self.file(fd)?;
                self.open[fd.0 as usize] = None;
            }
            FileRequest::Write {
                fd,
                bytes,
                position,
            } => match position {
                Some(position) => self.file(fd)?.write_all_at(&bytes, position)?,
                None => self.file(fd)?.write_all(&bytes)?,
            },
            FileRequest::Truncate { fd, length } => self.file(fd)?.set_len(length)?,
            FileRequest::Flush { fd } => self.file(fd)?.sync_all()?,
            FileRequest::Access { path, mode } => {
                rustix::fs::access(self.locate(&path), Access::from_bits_retain(mode))?
            }
            FileRequest::MakeFolder { path, mode } => fs::DirBuilder::new()
                .mode(mode)
                .create(self.locate(&path))?,
            FileRequest::RemoveFolder { path } => fs::remove_dir(self.locate(&path))?,
            FileRequest::Unlink { path } => fs::remove_file(self.locate(&path))?,
            FileRequest::Rename { from, to } => fs::rename(self.locate(&from), self.locate(&to))?,
            FileRequest::Copy {
                from,
                to,
                may_replace,
            } => copy(&self.locate(&from), &self.locate(&to), may_replace)?,
            FileRequest::Link { from, to } => fs::hard_link(self.locate(&from), self.locate(&to))?,
            FileRequest::SymbolicLink { from, to } => {
                std::os::unix::fs::symlink(from, self.locate(&to))?
            }
            FileRequest::SetMode { target, mode } => {
                let mode = fs::Permissions::from_mode(mode);
                match target {
                    Target::Path(path) | Target::Link(path) => {
                        fs::set_permissions(self.locate(&path), mode)?
                    }
                    Target::Open(fd) => self.file(fd)?.set_permissions(mode)?,
                }
            }
            FileRequest::SetOwner {
                target,
                user,
                group,
            } => match target {
                Target::Path(path) => std::os::unix::fs::chown(self.locate(&path), user, group)?,
                Target::Link(path) => std::os::unix::fs::lchown(self.locate(&path), user, group)?,
                Target::Open(fd) => std::os::unix::fs::fchown(self.file(fd)?, user, group)?,
            },
            FileRequest::SetTimes {
                target,
                accessed,
                modified,
            } => {
                let times = Timestamps {
                    last_access: instant(accessed),
                    last_modification: instant(modified),
                };
                let set = |path, flags| rustix::fs::utimensat(rustix::fs::CWD, path, &times, flags);
                match target {
                    Target::Path(path) => set(self.locate(&path), AtFlags::empty())?,
                    Target::Link(path) => set(self.locate(&path), AtFlags::SYMLINK_NOFOLLOW)?,
                    Target::Open(fd) => rustix::fs::futimens(self.file(fd)?, &times)?,
                }
            }
        }
        Ok(Reply::Done)
    }
}

/// The profiler's signal may interrupt a call that waits.
pub fn retried<T>(mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match call() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}

fn copy(from: &Path, to: &Path, may_replace: bool) -> io::Result<()> {
    let source = fs::metadata(from)?;
    if source.is_dir() {
        return Err(error(libc::EISDIR));
    }
    if !may_replace {
        File::create_new(to)?;
    }
    // Copying a file onto itself would empty it.
    if fs::metadata(to)
        .is_ok_and(|target| (target.dev(), target.ino()) == (source.dev(), source.ino()))
    {
        return Ok(());
    }
    fs::copy(from, to).map(drop)
}

fn instant(seconds: f64) -> Timespec {
    let microseconds = (seconds * 1e6).round() as i64;
    Timespec {
        tv_sec: microseconds.div_euclid(1_000_000),
        tv_nsec: microseconds.rem_euclid(1_000_000) * 1000,
    }
}

fn status(file: &Metadata) -> Reply {
    let milliseconds =
        |seconds: i64, nanoseconds: i64| seconds as f64 * 1e3 + nanoseconds as f64 / 1e6;
    let changed = milliseconds(file.ctime(), file.ctime_nsec());
    let born = file
        .created()
        .ok()
        .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    let counts = [
        file.dev(),
        file.mode().into(),
        file.nlink(),
        file.uid().into(),
        file.gid().into(),
        file.rdev(),
        file.blksize(),
        file.ino(),
        file.size(),
        file.blocks(),
    ];
    let times = [
        milliseconds(file.atime(), file.atime_nsec()),
        milliseconds(file.mtime(), file.mtime_nsec()),
        changed,
        born.map_or(changed, |born| born.as_secs_f64() * 1e3),
    ];
    Reply::List(
        counts
            .map(|count| count as f64)
            .into_iter()
            .chain(times)
            .map(Reply::Number)
            .collect(),
    )
}

fn list(path: &Path) -> io::Result<Reply> {
    let folder = rustix::fs::open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
    let mut entries = Vec::new();
    for entry in rustix::fs::Dir::new(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let kind = match entry.file_type() {
            FileType::Unknown => path
                .join(&name)
                .symlink_metadata()
                .map_or(0, |file| file.mode()),
            kind => kind.as_raw_mode(),
        };
        if name != "." && name != ".." {
            entries.push((name, kind));
        }
    }
    entries.sort();
    let flat = entries
        .into_iter()
        .flat_map(|(name, kind)| [Reply::Text(name), Reply::Number(kind.into())]);
    Ok(Reply::List(flat.collect()))
}
