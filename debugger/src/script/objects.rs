//! Values that a front end can open. An object's number is good until the script goes on.

use std::ops::Range;

use hotstep_engine::{Inspector, Value, ValueExt, inspect_briefly};
use hotstep_messages::{Content, Member, ObjectKey, Openable};

/// Of one answer: a front end asks for more items by their range.
const MOST_MEMBERS: u32 = 1000;

/// Each is kept alive by the inspector.
#[derive(Default)]
pub struct Objects(Vec<Value>);

impl Objects {
    pub fn offer(&mut self, inspector: &mut Inspector, value: Value) -> Option<Openable> {
        value.as_object()?;
        inspector.keep(value);
        self.0.push(value);
        Some(Openable {
            key: ObjectKey(self.0.len() as u32 - 1),
            items: inspector.item_count(value),
        })
    }

    pub fn member(
        &mut self,
        inspector: &mut Inspector,
        name: String,
        is_property: bool,
        value: Result<Value, &str>,
    ) -> Member {
        Member {
            name,
            is_property,
            object: value.ok().and_then(|value| self.offer(inspector, value)),
            content: match value {
                Ok(value) => Content::Value(inspect_briefly(inspector.vm(), value)),
                Err(why) => Content::Unavailable(why.to_owned()),
            },
        }
    }

    /// These items of an array, or else all that is no item.
    pub fn open(
        &mut self,
        inspector: &mut Inspector,
        key: ObjectKey,
        items: Option<Range<u32>>,
    ) -> Result<Vec<Member>, String> {
        let object = self
            .0
            .get(key.0 as usize)
            .and_then(|value| value.as_object());
        let object =
            object.ok_or_else(|| format!("no object has the number {} at this stop", key.0))?;
        let members = match items {
            Some(Range { start, end }) => {
                inspector.items(object, start..end.min(start.saturating_add(MOST_MEMBERS)))
            }
            None => inspector.members(object, MOST_MEMBERS as usize),
        };
        Ok(members
            .into_iter()
            .map(|it| self.member(inspector, it.name, it.is_property, it.value))
            .collect())
    }
}
