//! Chooses families by name.

use std::str::FromStr;

use wildmatch::WildMatch;

/// A metric name, in which `*` stands for any text and `?` for one character.
#[derive(Clone, Debug)]
pub struct Glob(WildMatch);

impl FromStr for Glob {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (text, hint) = (text.trim(), "write a metric name with * and ? as wildcards, such as 'zookeeper_member_*'");
        // A regular expression would match nothing, and silently so.
        match text.chars().find(|c| !c.is_ascii_alphanumeric() && !"_:*?".contains(*c)) {
            Some(bad) => Err(format!("no metric name contains {bad:?}; {hint}")),
            None if text.is_empty() => Err(format!("the pattern is empty; {hint}")),
            None => Ok(Self(WildMatch::new(text))),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Empty for all families.
    pub include: Vec<Glob>,
    pub exclude: Vec<Glob>,
}

impl Filter {
    /// `name` is as a query spells it, with the `_total` of a counter.
    pub fn allows(&self, name: &str) -> bool {
        let any = |globs: &[Glob]| globs.iter().any(|glob| glob.0.matches(name));
        (self.include.is_empty() || any(&self.include)) && !any(&self.exclude)
    }
}
