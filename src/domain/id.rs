//! Ids, each kind with a type of its own. They are plain strings in JSON and in the database.

use std::{fmt, ops::Deref};

use serde::{Deserialize, Serialize};

/// Opens the ids of a private thread, its answers and its attachments. No other id has it.
#[cfg(feature = "ssr")]
pub const PRIVATE: &str = "p";

#[cfg(feature = "ssr")]
pub trait Id: Deref<Target = str> + From<String> + Sync {
    /// `random` must be hexadecimal.
    fn new(random: &str, is_private: bool) -> Self {
        format!("{}{random}", if is_private { PRIVATE } else { "" }).into()
    }

    fn is_private(&self) -> bool {
        self.starts_with(PRIVATE)
    }
}

macro_rules! id {
    ($name:ident) => {
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
        pub struct $name(String);

        #[cfg(feature = "ssr")]
        impl Id for $name {}

        impl From<String> for $name {
            fn from(id: String) -> Self {
                Self(id)
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

id!(ThreadId);
id!(AnswerId);
#[cfg(feature = "ssr")]
id!(CollectionId);
#[cfg(feature = "ssr")]
id!(UserId);
