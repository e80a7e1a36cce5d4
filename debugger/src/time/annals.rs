//! What is known of a run as a whole, whichever moment the user is at.

use hotstep_messages::{Bookmark, Destination, Mark, MarkKind, Moment, Phase, Timeline};
use hotstep_replay::{Finish, Recording, Stretch, describe_decision};
use hotstep_trace::{
    Decision, DecisionKind, Edit, MapData, Micros, Record, Source, SourceIndex, SourceKind,
    SourceMap, Tick,
};

use super::decisions::Decisions;
use super::protocol::News;
use super::{STRETCH, moment_of};

const MOST_MARKS: usize = 10_000;
const MOST_SHOWN_STRETCHES: usize = 1000;
/// Beyond this many, neighbours are merged, so that a long session does not grow.
const MOST_STRETCHES: usize = 1 << 15;

pub struct Annals {
    pub decisions: Decisions,
    pub edits: Vec<Edit>,
    pub bookmarks: Vec<Bookmark>,
    /// Those that were last listed.
    pub hits: Vec<Moment>,
    stretches: Vec<Stretch>,
    source_maps: Vec<(String, Result<MapData, String>)>,
    /// That of the stop before the first statement.
    pub entry: Option<Moment>,
    /// The furthest that the run has come.
    pub frontier: Moment,
    /// `None` while it can go on.
    pub finish: Option<Finish>,
}

/// Merges each `count` of them into one.
fn merged(stretches: &[Stretch], count: usize) -> Vec<Stretch> {
    let merge = |group: &[Stretch]| Stretch {
        samples: group.iter().map(|it| it.samples).sum(),
        collections: group.iter().map(|it| it.collections).sum(),
        ..group[group.len() - 1].clone()
    };
    stretches.chunks(count.max(1)).map(merge).collect()
}

impl Annals {
    pub fn new(recording: Option<&Recording>) -> Annals {
        Annals {
            decisions: recording
                .iter()
                .flat_map(|it| it.decisions.iter().cloned())
                .collect(),
            edits: recording.map_or(Vec::new(), |it| it.edits.clone()),
            bookmarks: Vec::new(),
            hits: Vec::new(),
            stretches: recording.map_or(Vec::new(), |it| it.stretches.clone()),
            source_maps: recording.map_or(Vec::new(), |it| it.source_maps.clone()),
            entry: None,
            frontier: recording.map_or(Moment::start_of(0), |it| Moment::end_of(it.end.0)),
            finish: recording.map(|it| it.finish),
        }
    }

    /// What was known already is passed over, unless this JIT decides otherwise than the recorded one.
    pub fn learn(&mut self, news: News) {
        let (before, decisions) = news.decisions;
        for (index, decision) in (before..).zip(decisions) {
            if index <= self.decisions.len() && !self.decisions.has_at(index, &decision) {
                self.decisions.truncate(index);
                self.decisions.push(decision);
            }
        }
        for map in news.source_maps {
            if self.source_maps.iter().all(|known| known.0 != map.0) {
                self.source_maps.push(map);
            }
        }
        self.entry = self
            .entry
            .or(news.reached.filter(|it| it.phase == Phase::Entry));
        if self.finish.is_some() {
            return;
        }
        if let Some((end, collections)) = news.stretch
            && end.tick.0 >= self.frontier.tick
        {
            self.frontier = self.frontier.max(Moment::start_of(end.tick.0));
            self.stretches.push(Stretch {
                end,
                time: Micros(self.length() + STRETCH.as_micros() as u64),
                samples: 1,
                collections,
            });
            if self.stretches.len() > MOST_STRETCHES {
                self.stretches = merged(&self.stretches, 2);
            }
        }
        self.frontier = self.frontier.max(news.reached.unwrap_or(self.frontier));
        self.finish = news.status.map(Finish::Exited);
    }

    /// Forgets what came after an edit. Returns whether anything did.
    pub fn branch(&mut self, edit: Edit, edits: usize, decisions: usize) -> bool {
        let now = moment_of(&edit);
        let was_past = now < self.frontier || edits < self.edits.len();
        self.edits.truncate(edits);
        self.edits.push(edit);
        self.decisions.truncate(decisions);
        self.stretches.retain(|it| it.end.tick.0 <= now.tick);
        self.bookmarks.retain(|it| it.moment <= now);
        self.hits.retain(|&hit| hit <= now);
        (self.frontier, self.finish) = (now, None);
        was_past
    }

    fn length(&self) -> u64 {
        self.stretches.last().map_or(0, |it| it.time.0)
    }

    /// In microseconds. Ticks are taken to come evenly within a stretch, and the last stretch to end at the frontier.
    pub fn time_at(&self, tick: u64) -> u64 {
        let index = self.stretches.partition_point(|it| it.end.tick.0 < tick);
        let point = |it: &Stretch| (it.end.tick.0, it.time.0);
        let start = self.stretches[..index].last().map_or((0, 0), point);
        let open = (
            self.frontier.tick.max(tick),
            start.1 + STRETCH.as_micros() as u64 / 2,
        );
        let end = self.stretches.get(index).map_or(open, point);
        let share =
            tick.saturating_sub(start.0) as f64 / end.0.saturating_sub(start.0).max(1) as f64;
        start.1 + (share * end.1.saturating_sub(start.1) as f64) as u64
    }

    pub fn timeline(&self, now: Moment) -> Timeline {
        let mark = |tick, kind, label, destination| Mark {
            time: self.time_at(tick),
            kind,
            label,
            destination,
        };
        let mut deopts = 0;
        let decisions = self.decisions.iter().map(|it| {
            let (kind, destination) = match it.kind {
                DecisionKind::Deopt => {
                    deopts += 1;
                    (MarkKind::Deopt, Destination::Deopt(deopts))
                }
                _ => (
                    MarkKind::Compile,
                    Destination::Moment(Moment::start_of(it.tick.0)),
                ),
            };
            let file = hotstep_messages::file_name(&it.file).to_owned();
            let (tick, label) = (it.tick.0, describe_decision(&Decision { file, ..it }));
            mark(tick, kind, label, destination)
        });
        let edits = self.edits.iter().map(|it| {
            let (label, moment) = (
                format!("set {} = {}", it.target, it.expression),
                moment_of(it),
            );
            mark(
                moment.tick,
                MarkKind::Write,
                label,
                Destination::Moment(moment),
            )
        });
        let bookmarks = self.bookmarks.iter().map(|it| {
            let destination = Destination::Bookmark(it.name.clone());
            mark(
                it.moment.tick,
                MarkKind::Bookmark,
                it.name.clone(),
                destination,
            )
        });
        let all = bookmarks.chain(edits).chain(decisions);
        let mut marks: Vec<_> = all.take(MOST_MARKS).collect();
        let count = self.bookmarks.len() + self.edits.len() + self.decisions.len();
        marks.sort_by_key(|mark| mark.time);

        let mut start = (0, 0);
        let shown = merged(
            &self.stretches,
            self.stretches.len().div_ceil(MOST_SHOWN_STRETCHES),
        );
        let stretches = shown.into_iter().map(|it| {
            let (tick, time) = std::mem::replace(&mut start, (it.end.tick.0, it.time.0));
            hotstep_messages::Stretch {
                start: time,
                end: it.time.0,
                moment: Moment::start_of(tick),
                samples: it.samples,
                collections: it.collections,
                function: it.end.function,
            }
        });
        Timeline {
            now: self.time_at(now.tick),
            length: self.time_at(self.frontier.tick).max(self.length()),
            stretches: stretches.collect(),
            marks,
            omitted: count.saturating_sub(MOST_MARKS) as u64,
        }
    }

    /// Those of a recording of the run, but for its inputs.
    pub fn records(&self) -> Vec<(Micros, Record)> {
        let at = |tick: Tick, record| (Micros(self.time_at(tick.0)), record);
        let maps = (0..)
            .zip(&self.source_maps)
            .flat_map(|(index, (name, map))| {
                // A replay finds a map by its script's name, and the script's text among the inputs.
                let source = Source {
                    kind: SourceKind::Script,
                    name: name.clone(),
                    text: String::new(),
                };
                let map = SourceMap {
                    source: SourceIndex(index),
                    map: map.clone(),
                };
                [Record::Source(source), Record::SourceMap(map)].map(|it| (Micros(0), it))
            });
        let edits = self.edits.iter();
        let edits = edits.map(|it| at(Tick(moment_of(it).tick), Record::Edit(it.clone())));
        let decisions = self.decisions.iter();
        let decisions = decisions.map(|it| at(it.tick, Record::Decision(it)));
        let stretches = self.stretches.iter();
        let stretches = stretches.map(|it| (it.time, Record::Progress(it.end.clone())));
        let mut records: Vec<_> = maps
            .chain(edits)
            .chain(decisions)
            .chain(stretches)
            .collect();
        records.sort_by_key(|&(time, _)| time);
        records
    }
}
