//! The people who use ibid.

use super::UserId;

#[derive(Clone, Debug, PartialEq)]
pub struct User {
    pub id: UserId,
    pub name: String,
    pub is_admin: bool,
}

#[derive(Clone)]
pub struct Account {
    pub user: User,
    /// Its Argon2 hash, for a local account.
    pub password: Option<String>,
    pub is_disabled: bool,
}

#[derive(Clone)]
pub struct Preferences {
    /// The model is given them with every question.
    pub instructions: String,
    pub shows_pictures: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Spending {
    pub questions: usize,
    /// The chat model's, as ibid estimates them.
    pub tokens: usize,
}

impl User {
    /// Owns what is stored while there is no administrator.
    pub fn local() -> Self {
        Self { id: "local".to_owned().into(), name: "everyone".to_owned(), is_admin: true }
    }
}
