//! Strongly connected components, by the path-based algorithm, without recursion.

use crate::program::Id;

const UNSEEN: u32 = u32::MAX;
const FINISHED: u32 = u32::MAX - 1;

/// The components that `roots` reach, each after all that it depends on.
pub fn in_dependency_order<Edges: Iterator<Item = Id>>(
    count: usize,
    roots: impl Iterator<Item = Id>,
    edges: impl Fn(Id) -> Edges,
    mut finish: impl FnMut(&[Id]),
) {
    // A node that is seen and not finished has its place in `open`. Each boundary is the place where a component
    // begins, as far as the edges so far tell.
    let (mut places, mut open, mut boundaries, mut path) = (vec![UNSEEN; count], Vec::new(), Vec::new(), Vec::new());
    for root in roots {
        let mut next = Some(root);
        loop {
            match next.map(|node| (node, places[node.index()])) {
                Some((node, UNSEEN)) => {
                    places[node.index()] = open.len() as u32;
                    boundaries.push(open.len() as u32);
                    open.push(node);
                    path.push((node, edges(node)));
                }
                Some((_, FINISHED)) => {}
                Some((_, place)) => boundaries.truncate(boundaries.partition_point(|&start| start <= place)),
                None => {
                    let place = path.pop().map(|(node, _)| places[node.index()]);
                    if let Some(start) = boundaries.pop_if(|start| Some(*start) == place) {
                        finish(&open[start as usize..]);
                        open.drain(start as usize..).for_each(|node| places[node.index()] = FINISHED);
                    }
                }
            }
            let Some((_, remaining)) = path.last_mut() else { break };
            next = remaining.next();
        }
    }
}
