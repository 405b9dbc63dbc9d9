//! The server's command line, which is made of the flags that each part declares.

use crate::env::Flag;

const GROUPS: &[(&str, &[Flag])] = &[
    // ("Heading in --help", crate::part::FLAGS),
    ("State", &[crate::seal::SECRET]),
];

pub(crate) fn all() -> impl Iterator<Item = &'static Flag> {
    GROUPS.iter().flat_map(|&(_, flags)| flags)
}
