//! How an error is shown: its stack, under the best name it has, and without the frames that its cause repeats.

use hotstep_layout::CellKind;
use hotstep_runtime::{Class, JsObject, PropertyKey, Rooted, Value, ValueExt};

use super::Inspector;
use super::names::Name;
use super::primitives::Style;

const FRAME_START: &str = "\n    at";
/// Fewer frames than this in common with the cause are not worth a note.
const MIN_SHARED_FRAMES: usize = 4;

/// Puts the constructor's name first, if that says more than the error's own.
fn retitle(stack: &mut String, own_name: &str, name: &Name) {
    let end = match name.constructor {
        Some(_) if own_name.ends_with("Error") => stack
            .strip_prefix(own_name)
            .filter(|rest| rest.is_empty() || rest.starts_with([':', '\n']))
            .map(|_| own_name.len()),
        Some(_) => None,
        None => Some(stack.find([':', '\n']).unwrap_or(stack.len())),
    };
    let Some(end) = end else { return };
    let prefix = name.prefix(&stack[..end], "");
    let title = match prefix.contains(own_name) {
        true => prefix.trim_end().to_owned(),
        false => format!("{prefix}[{own_name}]"),
    };
    stack.replace_range(..end, &title);
}

/// Where `frames` first has a run of the cause's frames, and its length.
fn shared_run(frames: &[String], cause: &[&str]) -> Option<(usize, usize)> {
    (0..frames.len()).find_map(|start| {
        let other = cause.iter().position(|&frame| frame == frames[start])?;
        let pairs = frames[start..].iter().zip(&cause[other..]);
        let length = pairs.take_while(|(own, other)| own == *other).count();
        (length >= MIN_SHARED_FRAMES).then_some((start, length))
    })
}

impl Inspector<'_> {
    pub(super) fn is_error(&self, object: JsObject) -> bool {
        object.kind() == CellKind::Error
            || self.chain(object)[1..].contains(&self.vm.prototype(Class::Error))
    }

    fn stack(&mut self, error: JsObject) -> String {
        let stack = self.text_property(error, self.vm.names.stack);
        stack.filter(|stack| !stack.is_empty()).unwrap_or_else(|| {
            let name = self.text_property(error, self.vm.names.name);
            let message = self.text_property(error, self.vm.names.message);
            let parts = [name.as_deref().or(Some("Error")), message.as_deref()];
            let parts: Vec<_> = parts
                .into_iter()
                .flatten()
                .filter(|part| !part.is_empty())
                .collect();
            parts.join(": ")
        })
    }

    /// Also takes from `keys` what the stack shows, and adds the cause.
    pub(super) fn error(
        &mut self,
        error: JsObject,
        name: &Name,
        keys: &mut Rooted<PropertyKey>,
    ) -> String {
        let mut stack = self.stack(error);
        let own_name = self.text_property(error, self.vm.names.name);
        let message = self.text_property(error, self.vm.names.message);
        let is_shown =
            |text: &Option<String>| text.as_ref().is_none_or(|text| stack.contains(text));
        let (listed, names) = (std::mem::replace(keys, self.vm.list()), &self.vm.names);
        keys.extend(listed.iter().copied().filter(|&key| {
            self.options.show_hidden
                || !(key == names.stack
                    || key == names.name && is_shown(&own_name)
                    || key == names.message && is_shown(&message))
        }));
        let (cause, errors) = (names.cause, self.vm.key("errors"));
        let has_errors = self.read(error, errors).as_kind(CellKind::Array).is_some();
        for key in [cause].into_iter().chain(has_errors.then_some(errors)) {
            if !keys.contains(&key) && error.own(self.vm, key).is_some() {
                keys.push(key);
            }
        }

        retitle(&mut stack, own_name.as_deref().unwrap_or("Error"), name);
        if self.mode.is_one_line {
            return format!("[{}]", stack.lines().next().unwrap_or_default());
        }
        let message = message.unwrap_or_default();
        let message_end = stack
            .find(&message)
            .map_or(0, |start| start + message.len());
        let text = match stack[message_end..].find(FRAME_START) {
            None => format!("[{stack}]"),
            Some(offset) => {
                let (title, frames) = stack.split_at(message_end + offset + 1);
                let cause = self.read(error, cause);
                title.to_owned() + &self.frames(frames, cause).join("\n")
            }
        };
        text.replace('\n', &self.new_line())
    }

    fn frames(&mut self, text: &str, cause: Value) -> Vec<String> {
        let mut frames: Vec<String> = text.split('\n').map(str::to_owned).collect();
        if let Some(cause) = cause.as_object().filter(|&cause| self.is_error(cause))
            && let stack = self.stack(cause)
            && let Some(start) = stack.find(FRAME_START)
            && let others = stack[start + 1..].split('\n').collect::<Vec<_>>()
            && let Some((start, length)) = shared_run(&frames, &others)
        {
            let note = format!(
                "    ... {} lines matching cause stack trace ...",
                length - 2
            );
            frames.splice(
                start + 1..start + length - 1,
                [self.paint(Style::UNDEFINED, note)],
            );
        }
        frames
    }
}
