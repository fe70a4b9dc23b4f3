//! A merchant's stores: their names, what is running in each, and the boards on their walls.

mod boards;
mod names;
mod running;

pub use boards::Boards;
pub use names::register_names;
pub use running::Running;
