//! The system calls under `fs`: each is one request to the host. `js/fs.js` has checked the arguments.

use hotstep_runtime::{
    Args, Fd, FileRequest, JsResult, Method, Reply, Request, Stream, Target, Value, ValueExt, Vm,
};

use super::errors::system_error;
use super::system::reply_value;
use super::text::{self, Encoding};
use crate::node::console;

pub const NATIVES: &[Method] = &[
    Method::new("call", 1, call),
    Method::new("probe", 1, |vm, args| {
        let request = request(vm, &operands(args))?;
        match vm.host().ask(Request::File(request)) {
            Err(error) => Ok(vm.string(&error.code).value()),
            Ok(reply) => reply_value(vm, reply),
        }
    }),
    Method::new("readText", 2, |vm, args| {
        let fd = Operands::fd(args.get(0));
        match vm.host().ask(Request::File(FileRequest::ReadRest { fd })) {
            Ok(Reply::Bytes(bytes)) => Encoding::of(vm, args.get(1))?.decode(vm, &bytes),
            Ok(other) => unreachable!("{other:?} is no bytes"),
            Err(error) => Err(system_error(vm, &error, "read", &[])),
        }
    }),
];

pub fn read(vm: &mut Vm, path: &str) -> JsResult<Vec<u8>> {
    vm.host()
        .read_file(path)
        .map_err(|error| system_error(vm, &error, "open", &[path]))
}

/// The arguments of `call(name, ...operands)`.
struct Operands<'a> {
    name: String,
    args: Args<'a>,
}

fn operands(args: Args) -> Operands {
    let name = args
        .get(0)
        .as_string()
        .expect("a call has a name")
        .to_string();
    Operands { name, args }
}

impl Operands<'_> {
    fn fd(value: Value) -> Fd {
        Fd(value.as_exact_int32().map_or(u32::MAX, |fd| fd as u32))
    }

    fn path(&self, index: usize) -> String {
        self.args
            .get(index)
            .as_string()
            .expect("a path is a string")
            .to_string()
    }

    /// None for a negative number, which means "as it is".
    fn count(&self, index: usize) -> Option<u64> {
        self.args
            .get(index)
            .as_number()
            .filter(|&n| n >= 0.0)
            .map(|n| n as u64)
    }

    fn bits(&self, index: usize) -> u32 {
        self.count(index).unwrap_or(0) as u32
    }

    /// As the system's names have it, `l` is for the link itself and `f` for an open file.
    fn target(&self) -> Target {
        match self.name.as_bytes()[0] {
            b'l' => Target::Link(self.path(1)),
            b'f' => Target::Open(Self::fd(self.args.get(1))),
            _ => Target::Path(self.path(1)),
        }
    }
}

fn request(vm: &mut Vm, it: &Operands) -> JsResult<FileRequest> {
    let fd = Operands::fd(it.args.get(1));
    Ok(match &*it.name {
        "uv_cwd" => FileRequest::CurrentFolder,
        "chdir" => FileRequest::ChangeFolder { path: it.path(1) },
        "open" => FileRequest::Open {
            path: it.path(1),
            flags: it.bits(2),
            mode: it.bits(3),
        },
        "close" => FileRequest::Close { fd },
        "read" => match it.count(2) {
            Some(length) => FileRequest::Read {
                fd,
                length: length as u32,
                position: it.count(3),
            },
            None => FileRequest::ReadRest { fd },
        },
        "write" => FileRequest::Write {
            fd,
            bytes: text::bytes_of(vm, it.args.get(2))?,
            position: it.count(3),
        },
        "ftruncate" => FileRequest::Truncate {
            fd,
            length: it.count(2).unwrap_or(0),
        },
        "fsync" => FileRequest::Flush { fd },
        "stat" | "lstat" | "fstat" => FileRequest::Status(it.target()),
        "scandir" => FileRequest::List { path: it.path(1) },
        "realpath" => FileRequest::RealPath { path: it.path(1) },
        "readlink" => FileRequest::ReadLink { path: it.path(1) },
        "access" => FileRequest::Access {
            path: it.path(1),
            mode: it.bits(2),
        },
        "mkdir" | "mkdtemp" => FileRequest::MakeFolder {
            path: it.path(1),
            mode: it.bits(2),
        },
        "rmdir" => FileRequest::RemoveFolder { path: it.path(1) },
        "unlink" => FileRequest::Unlink { path: it.path(1) },
        "rename" => FileRequest::Rename {
            from: it.path(1),
            to: it.path(2),
        },
        "copyfile" => FileRequest::Copy {
            from: it.path(1),
            to: it.path(2),
            may_replace: it.bits(3) == 0,
        },
        "link" => FileRequest::Link {
            from: it.path(1),
            to: it.path(2),
        },
        "symlink" => FileRequest::SymbolicLink {
            from: it.path(1),
            to: it.path(2),
        },
        "chmod" | "fchmod" => FileRequest::SetMode {
            target: it.target(),
            mode: it.bits(2),
        },
        "chown" | "lchown" | "fchown" => {
            let [user, group] = [2, 3].map(|index| {
                it.count(index)
                    .map(|id| id as u32)
                    .filter(|&id| id != u32::MAX)
            });
            FileRequest::SetOwner {
                target: it.target(),
                user,
                group,
            }
        }
        "utime" | "lutime" | "futime" => FileRequest::SetTimes {
            target: it.target(),
            accessed: vm.to_number(it.args.get(2))?,
            modified: vm.to_number(it.args.get(3))?,
        },
        name => unreachable!("no call is named {name}"),
    })
}

/// Throws if the call fails, where `probe` gives the error's code.
fn call(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let it = operands(args);
    let outcome = match request(vm, &it)? {
        // The tools show a script's output in order with their own, however it was written.
        FileRequest::Write {
            fd: Fd(fd @ (1 | 2)),
            bytes,
            ..
        } => {
            console::write(
                vm,
                if fd == 1 {
                    Stream::Stdout
                } else {
                    Stream::Stderr
                },
                &bytes,
            )?;
            Ok(Reply::Done)
        }
        request => vm.host().ask(Request::File(request)),
    };
    match outcome {
        Ok(reply) => reply_value(vm, reply),
        Err(error) => {
            let paths: Vec<_> = args
                .rest(1)
                .iter()
                .map_while(|operand| Some(operand.as_string()?.to_string()))
                .collect();
            Err(system_error(
                vm,
                &error,
                &it.name,
                &paths.iter().map(String::as_str).collect::<Vec<_>>(),
            ))
        }
    }
}
