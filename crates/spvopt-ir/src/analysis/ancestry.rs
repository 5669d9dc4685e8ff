//! Climbing a tree in logarithmic time, by the jump pointers of Myers' "An Applicative Random-Access Stack".

/// A forest of numbered nodes.
#[derive(Debug)]
pub struct Ancestry {
    links: Vec<Link>,
}

/// A root is its own parent.
#[derive(Clone, Copy, Debug)]
struct Link {
    parent: u32,
    /// An ancestor, at one of the distances 1, 3, 7, 15 and so on.
    jump: u32,
    depth: u32,
}

impl Ancestry {
    /// So many roots.
    pub fn new(count: usize) -> Self {
        Self { links: (0..count as u32).map(|node| Link { parent: node, jump: node, depth: 0 }).collect() }
    }

    /// Puts a root that has no children yet below another node.
    pub fn attach(&mut self, node: usize, parent: usize) {
        let above = self.links[parent];
        let next = self.links[above.jump as usize];
        let are_equally_long = above.depth - next.depth == next.depth - self.links[next.jump as usize].depth;
        let jump = if are_equally_long { next.jump } else { parent as u32 };
        self.links[node] = Link { parent: parent as u32, jump, depth: above.depth + 1 };
    }

    #[inline]
    pub fn parent(&self, node: usize) -> Option<usize> {
        Some(self.links[node].parent as usize).filter(|&parent| parent != node)
    }

    /// The highest of a node and its ancestors of which something holds, given that it holds of none above one of
    /// which it does not.
    pub fn highest(&self, mut node: usize, mut holds: impl FnMut(usize) -> bool) -> Option<usize> {
        holds(node).then_some(())?;
        while let Some(parent) = self.parent(node) {
            let jump = self.links[node].jump as usize;
            if holds(jump) {
                node = jump;
            } else if jump != parent && holds(parent) {
                node = parent;
            } else {
                break;
            }
        }
        Some(node)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_ancestor_is_found_with_few_questions() {
        const DEPTH: usize = 300;
        let mut chain = Ancestry::new(DEPTH);
        (1..DEPTH).for_each(|node| chain.attach(node, node - 1));
        for (from, top) in (0..DEPTH).flat_map(|from| (0..DEPTH).map(move |top| (from, top))) {
            let mut questions = 0;
            let found = chain.highest(from, |node| {
                questions += 1;
                node >= top
            });
            assert_eq!(found, (top <= from).then_some(top));
            assert!(questions <= 4 * DEPTH.ilog2(), "{questions} questions from {from} to {top}");
        }
    }
}
