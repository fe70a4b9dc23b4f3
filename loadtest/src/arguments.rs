//! What the commands' arguments have in common.

use clap::ValueEnum;
use clap::builder::RangedU64ValueParser;

pub fn at_least(minimum: u64) -> RangedU64ValueParser<usize> {
    (minimum..=u64::from(u32::MAX)).into()
}

pub fn or_all<T: ValueEnum>(chosen: &[T]) -> &[T] {
    if chosen.is_empty() { T::value_variants() } else { chosen }
}

/// A choice as it is typed.
pub fn name_of(choice: &impl ValueEnum) -> String {
    choice.to_possible_value().expect("no choice is hidden").get_name().to_owned()
}
