//! Counting through an object's positions without visiting long runs of holes.

use std::ops::Range;

use hotstep_runtime::{JsObject, Vm};

/// Positions in a row, from the first to be visited.
#[derive(Clone, Copy)]
pub struct Lane {
    first: u64,
    backward: bool,
}

impl Lane {
    pub fn new(range: Range<u64>, backward: bool) -> Lane {
        let first = if backward {
            range.end.wrapping_sub(1)
        } else {
            range.start
        };
        Lane { first, backward }
    }

    fn at(self, step: u64) -> u64 {
        if self.backward {
            self.first - step
        } else {
            self.first + step
        }
    }
}

/// Goes along its lanes in step, and may leave out the steps at which all have holes. The object may change meanwhile.
pub struct Walk<const N: usize> {
    object: JsObject,
    lanes: [Lane; N],
    steps: Range<u64>,
}

impl Walk<1> {
    pub fn over(object: JsObject, range: Range<u64>, backward: bool) -> Walk<1> {
        Walk::new(
            object,
            range.end - range.start,
            [Lane::new(range, backward)],
        )
    }
}

impl<const N: usize> Walk<N> {
    pub fn new(object: JsObject, count: u64, lanes: [Lane; N]) -> Walk<N> {
        Walk {
            object,
            lanes,
            steps: 0..count,
        }
    }

    /// The next position in each lane.
    #[inline]
    pub fn next(&mut self, vm: &mut Vm) -> Option<[u64; N]> {
        vm.poll();
        let mut holes = self.steps.end - self.steps.start;
        for lane in self.lanes {
            if holes > 0 && !self.has_dense(vm, lane.at(self.steps.start)) {
                holes =
                    (self.object).holes_from(vm, lane.at(self.steps.start), lane.backward, holes);
            } else {
                holes = 0;
            }
        }
        self.steps.start += holes;
        let step = self.steps.next()?;
        Some(self.lanes.map(|lane| lane.at(step)))
    }

    #[inline]
    fn has_dense(&self, vm: &Vm, position: u64) -> bool {
        let item = self
            .object
            .dense_elements(vm)
            .and_then(|it| it.get(position as usize));
        item.is_some_and(|item| !item.get().is_empty())
    }
}
