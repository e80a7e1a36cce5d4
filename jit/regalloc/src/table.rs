//! Many short lists, one for each index, in a single allocation.

use std::ops::Index;

#[derive(Clone)]
pub(crate) struct Table<T> {
    /// Row `i` is `items[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Table<T> {
    pub fn new() -> Table<T> {
        Table {
            bounds: vec![0],
            items: Vec::new(),
        }
    }

    /// Groups `(row, item)` pairs by row, keeping their order within each.
    pub fn grouped(rows: usize, pairs: &[(u32, T)]) -> Table<T> {
        let mut bounds = vec![0; rows + 2];
        for &(row, _) in pairs {
            bounds[row as usize + 2] += 1;
        }
        for row in 2..bounds.len() {
            bounds[row] += bounds[row - 1];
        }
        let mut items: Vec<T> = pairs.iter().map(|pair| pair.1).collect();
        for &(row, item) in pairs {
            let next = &mut bounds[row as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        }
        bounds.pop();
        Table { bounds, items }
    }

    /// Adds to the row that `end_row` will close.
    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    pub fn end_row(&mut self) {
        self.bounds.push(self.items.len() as u32);
    }

    #[cfg(test)]
    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

impl<T> Index<usize> for Table<T> {
    type Output = [T];
    fn index(&self, row: usize) -> &[T] {
        &self.items[self.bounds[row] as usize..self.bounds[row + 1] as usize]
    }
}
