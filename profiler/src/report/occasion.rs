//! From a row of a report to a point in the run at which it happened, so that a debugger can go there.

use super::{FindingKind, Frame, Profile, TimedSample};
use hotstep_trace::Micros;

const HOT_EXPRESSIONS: usize = 3;

/// A file, a line and a column.
pub(super) type Place = (String, u32, u32);

/// What a row is about.
#[derive(Clone)]
pub(super) enum Topic {
    Function(usize),
    /// A line, or the function that starts on it.
    Line(String, u32),
    Deopt(Place),
    Finding(FindingKind, Place),
    /// An index into [`Profile::moments`].
    Moment(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Occasion {
    /// The next time after `time` that this line runs.
    Line {
        time: Micros,
        file: String,
        line: u32,
        /// Those of its hottest expressions, which may be in a loop that the line began long before.
        columns: Vec<u32>,
    },
    /// They count from 1.
    Deopt(usize),
    Time(Micros),
}

impl Profile {
    pub(super) fn occasion(&self, topic: &Topic) -> Option<Occasion> {
        let is_in = |frame: Frame, file: &str| self.functions[frame.function].file == file;
        match topic {
            Topic::Function(function) => self.sampled(|frame| frame.function == *function),
            Topic::Line(file, line) => self
                .sampled(|frame| frame.line == *line && is_in(frame, file))
                .or_else(|| {
                    self.sampled(|frame| {
                        self.functions[frame.function].line == *line && is_in(frame, file)
                    })
                }),
            Topic::Deopt(place) => {
                let index = self
                    .moments
                    .iter()
                    .position(|it| it.deopt.as_ref() == Some(place))?;
                self.occasion(&Topic::Moment(index))
            }
            Topic::Finding(kind, place) => {
                let deopt = (*kind == FindingKind::DeoptLoop)
                    .then(|| self.occasion(&Topic::Deopt(place.clone())));
                deopt
                    .flatten()
                    .or_else(|| self.occasion(&Topic::Line(place.0.clone(), place.1)))
            }
            &Topic::Moment(index) => {
                let deopts = self.moments[..=index]
                    .iter()
                    .filter(|it| it.deopt.is_some());
                Some(match self.moments[index].deopt {
                    Some(_) => Occasion::Deopt(deopts.count()),
                    None => Occasion::Time(self.moments[index].time),
                })
            }
        }
    }

    /// The middle one of the samples that were taken in such a frame, since its code is then as hot as it gets. If it
    /// only ever waited for a call, a time before that call began.
    fn sampled(&self, is_wanted: impl Fn(Frame) -> bool) -> Option<Occasion> {
        let frames = |sample: &TimedSample| self.tree.stack(sample.node).map(|node| node.frame);
        let own = |sample: &TimedSample| {
            let mut frames = frames(sample);
            let innermost = frames.next()?;
            let in_script = [innermost]
                .into_iter()
                .chain(frames)
                .find(|it| it.line > 0)?;
            (is_wanted(innermost) || is_wanted(in_script)).then_some((sample.time, in_script))
        };
        let waiting = |(index, sample): (usize, &TimedSample)| {
            let frame = frames(sample).find(|&it| it.line > 0 && is_wanted(it))?;
            let before = index.checked_sub(1).map(|it| self.samples[it].time);
            Some((before.unwrap_or(Micros(0)), frame))
        };
        let own: Vec<_> = self.samples.iter().filter_map(own).collect();
        let middle = own.get(own.len() / 2).copied();
        let (time, frame) = middle.or_else(|| self.samples.iter().enumerate().find_map(waiting))?;
        let (file, line) = (self.functions[frame.function].file.clone(), frame.line);
        let on_line = self
            .report
            .expressions
            .iter()
            .filter(|it| it.line == line && it.file == file);
        let columns = on_line.take(HOT_EXPRESSIONS).map(|it| it.column).collect();
        Some(Occasion::Line {
            time,
            file,
            line,
            columns,
        })
    }
}
