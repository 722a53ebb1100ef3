//! What kind of ensemble a fault is caused on, and which of the product's programs runs beside it.

use zk_lab::{Builder, Ensemble};

/// The four-letter words that the members allow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Words {
    All,
    Srvr,
}

impl Words {
    pub fn builder(self) -> Builder {
        Ensemble::builder().property("zookeeper.4lw.commands.whitelist", self.whitelist())
    }

    pub fn whitelist(self) -> &'static str {
        match self {
            Self::All => "*",
            Self::Srvr => "srvr",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    None,
    /// One exporter, with these flags.
    Exporter(&'static [&'static str]),
    /// A copy of `run` beside each member, with these flags beside those that turn every repair on.
    Copies(&'static [&'static str]),
}

#[derive(Clone, Copy)]
pub struct Setup {
    pub product: Product,
    pub words: Words,
    pub is_static: bool,
    /// Whether the members have a supervisor, probes and a budget, and the clients write seldom.
    pub has_baseline: bool,
    /// `None` leaves the choice to `ZOOKEEPER_VERSION`.
    pub version: Option<&'static str>,
}

pub const ALL: Setup =
    Setup { product: Product::Exporter(&[]), words: Words::All, is_static: false, has_baseline: false, version: None };
pub const SRVR: Setup = Setup { words: Words::Srvr, ..ALL };

impl Setup {
    pub const fn on(self, version: &'static str) -> Self {
        Self { version: Some(version), ..self }
    }

    pub fn builder(self) -> Builder {
        let builder = if self.is_static { self.words.builder().static_list() } else { self.words.builder() };
        self.version.into_iter().fold(builder, Builder::version)
    }

    /// Ends a case's name, such as `-static-srvr`.
    pub fn suffix(self) -> String {
        let config = if self.is_static { "static" } else { "dynamic" };
        let parts = [Some(config), (self.words == Words::Srvr).then_some("srvr"), self.version];
        parts.into_iter().flatten().flat_map(|part| ["-", part]).collect()
    }
}
