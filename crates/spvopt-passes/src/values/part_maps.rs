//! Persistent maps from the indices of an aggregate's parts to values.
//!
//! Each is a Braun tree. A changed copy shares all but one path with its original, so it takes logarithmic time to
//! make, and two related maps are compared in time that follows their differences. The depth is at most 32.

use spvopt_ir::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PartMap(u32);

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    value: Option<Value>,
    /// The parts with odd indices, and those with even ones above zero.
    children: [PartMap; 2],
}

/// The nodes of all maps. The first is the empty map, which is the default.
#[derive(Debug)]
pub struct PartMaps(Vec<Node>);

impl PartMaps {
    pub fn new() -> Self {
        Self(vec![Node::default()])
    }

    fn node(&self, map: PartMap) -> Node {
        self.0[map.0 as usize]
    }

    pub fn get(&self, mut map: PartMap, mut index: u32) -> Option<Value> {
        while let Some(rest) = index.checked_sub(1) {
            (map, index) = (self.node(map).children[rest as usize % 2], rest / 2);
        }
        self.node(map).value
    }

    pub fn with(&mut self, map: PartMap, index: u32, value: Value) -> PartMap {
        let mut node = self.node(map);
        match index.checked_sub(1) {
            None => node.value = Some(value),
            Some(rest) => {
                let child = &mut node.children[rest as usize % 2];
                *child = self.with(*child, rest / 2, value);
            }
        }
        self.0.push(node);
        PartMap(self.0.len() as u32 - 1)
    }

    /// Adds the indices at which two maps differ. Each node that they do not share takes one from `credit`, and there
    /// is no answer if that runs out.
    pub fn differences(&self, maps: [PartMap; 2], credit: &mut usize, indices: &mut Vec<u32>) -> Option<()> {
        let mut pending = vec![(maps, 0u64, 1u64)];
        while let Some((maps, index, stride)) = pending.pop() {
            if maps[0] != maps[1] {
                *credit = credit.checked_sub(1)?;
                let [a, b] = maps.map(|map| self.node(map));
                indices.extend((a.value != b.value).then_some(index as u32));
                pending.push(([a.children[0], b.children[0]], index + stride, 2 * stride));
                pending.push(([a.children[1], b.children[1]], index + 2 * stride, 2 * stride));
            }
        }
        Some(())
    }
}
