//! What a throwaway copy of the process may ask of the system. Files are shared with the script, and so are the
//! positions in those that are open.

use hotstep_engine::{Fd, FileRequest, HostError, Reply, Request};

#[derive(Default)]
pub struct Confinement {
    /// The files that the copy has opened.
    own: Vec<Fd>,
}

impl Confinement {
    pub fn ask(
        &mut self,
        request: Request,
        system: impl FnOnce(Request) -> Result<Reply, HostError>,
    ) -> Result<Reply, HostError> {
        use FileRequest::*;
        let Request::File(file) = &request else {
            return system(request);
        };
        let opens = matches!(file, Open { flags: 0, .. });
        let is_harmless = match file {
            Read { fd, .. } | ReadRest { fd } => self.own.contains(fd),
            Close { .. }
            | Status(_)
            | List { .. }
            | RealPath { .. }
            | ReadLink { .. }
            | Access { .. }
            | CurrentFolder => true,
            _ => opens,
        };
        if !is_harmless {
            return Err(HostError {
                code: "EPERM".to_owned(),
                message: "not permitted in the debugger's evaluation".to_owned(),
            });
        }
        let reply = system(request)?;
        if let (true, &Reply::Number(fd)) = (opens, &reply) {
            self.own.push(Fd(fd as u32));
        }
        Ok(reply)
    }
}
