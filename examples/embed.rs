//! Runs a script in the engine, and then under the debugger, from Rust.
//!
//! `cargo run --example embed -- examples/hot_stop.js total`

use std::cell::Cell;
use std::error::Error;
use std::rc::Rc;

use hotstep_debugger::Launch;
use hotstep_engine::{Engine, Observer, Options, Program, SystemHost};
use hotstep_messages::{Command, Event, Message, Motion, Session};

/// An observer is told of what the JIT does.
#[derive(Default)]
struct Deopts(Cell<u32>);

impl Observer for Deopts {
    fn event(&self, event: &hotstep_records::Event) {
        if let hotstep_records::Event::Deopt(_) = event {
            self.0.set(self.0.get() + 1);
        }
    }
}

/// Passes the script's output on, and returns the message that ends the command in progress.
fn answer(session: &mut impl Session) -> Message {
    loop {
        match session.receive() {
            Message::Event(Event::Output { text, .. }) => print!("{text}"),
            message if message.ends_command() => return message,
            _ => {}
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, file, expression] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: embed FILE EXPRESSION".into());
    };
    let program = Program::new(file.as_ref(), &[])?;

    // The host is all that a script sees of the world. Another implementation of `Host` can take its place.
    let (host, deopts) = (SystemHost::new(&program), Rc::new(Deopts::default()));
    let mut engine = Engine::new(Options::default(), Box::new(host), Some(deopts.clone()))?;
    let status = engine.run(&program);
    println!("status {status}, {} deopts", deopts.0.get());

    // A session starts at the script's first statement. Commands and messages are plain data.
    let mut session = hotstep_debugger::start(Launch::of_program(program, Options::default(), ""))?;
    let mut last = answer(&mut session);
    while let Message::Event(Event::Stopped(_)) = last {
        session.send(Command::Resume(Motion::Continue));
        last = answer(&mut session);
        if let Message::Event(Event::Stopped(stop)) = &last
            && let Some(frame) = &stop.frame
        {
            session.send(Command::Print(expression.clone()));
            let value = answer(&mut session).text();
            println!(
                "in {} ({:?}): {}",
                frame.function,
                frame.tier,
                value.trim_end()
            );
        }
    }
    Ok(())
}
