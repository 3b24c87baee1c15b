//! What a file's name and place say about whether it holds secrets.

use camino::Utf8Path;

/// These are for credentials alone, so even a committed one is hidden.
const CREDENTIAL_STORES: [&str; 15] = [
    ".aws",
    ".git-credentials",
    ".gnupg",
    ".htpasswd",
    ".my.cnf",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".ssh",
    "auth.json",
    "credentials",
    "credentials.json",
    "id_ecdsa",
    "id_ed25519",
    "id_rsa",
];
const KEY_EXTENSIONS: [&str; 9] =
    ["env", "jks", "key", "p12", "p8", "pem", "pfx", "tfstate", "tfvars"];
const BACKUP_ENDINGS: [&str; 6] = ["~", ".bak", ".backup", ".old", ".orig", ".save"];
const DATA_EXTENSIONS: [&str; 12] = [
    "cfg",
    "cnf",
    "conf",
    "config",
    "ini",
    "json",
    "neon",
    "properties",
    "toml",
    "xml",
    "yaml",
    "yml",
];
const CODE_EXTENSIONS: [&str; 4] = ["inc", "php", "sh", "txt"];
const DATABASE_EXTENSIONS: [&str; 5] = ["db", "dump", "sql", "sqlite", "sqlite3"];
/// Parts of a path that make a git-ignored file configuration, whatever its language.
const SETTINGS_WORDS: [&str; 13] = [
    "conf",
    "config",
    "configs",
    "configuration",
    "credentials",
    "env",
    "etc",
    "idea",
    "local",
    "parameters",
    "secret",
    "secrets",
    "settings",
];
/// Parts of the names of git-ignored files that checks cannot run without.
const TOOL_WORDS: [&str; 14] = [
    "behat",
    "codeception",
    "composer",
    "fixer",
    "infection",
    "lock",
    "manifest",
    "phpcs",
    "phpspec",
    "phpstan",
    "phpunit",
    "psalm",
    "rector",
    "suite",
];
/// Frameworks and tools fill these folders as they run, and read them back.
const GENERATED_FOLDERS: [&str; 12] = [
    "_generated",
    "_output",
    "build",
    "cache",
    "coverage",
    "dist",
    "generated",
    "runtime",
    "storage",
    "temp",
    "tmp",
    "var",
];

/// How likely a git-ignored file is to hold secrets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Suspicion {
    None,
    /// Only its content can tell.
    Possible,
    Likely,
}

/// Whether a file or folder of this name usually holds credentials.
pub(in crate::runner) fn is_for_credentials(path: &Utf8Path) -> bool {
    let (name, extension) = name_of(path);
    let is_example = ["example", "dist", "sample", "template"].contains(&extension.as_str());
    let is_credentials_folder = name == "credentials" && !path.is_file();
    (CREDENTIAL_STORES.contains(&name.as_str()) && !is_credentials_folder)
        || KEY_EXTENSIONS.contains(&extension.as_str())
        || (name.starts_with(".env") && !is_example)
        || name == "wp-config.php"
        || name.ends_with(".decrypt.private.php")
}

/// Whether such a file is meant to be committed, as Symfony's `.env` and a test's key pair are.
pub(super) fn may_be_shared(path: &Utf8Path) -> bool {
    let (name, _) = name_of(path);
    let is_personal = CREDENTIAL_STORES.contains(&name.as_str()) || has_word(&name, &["local"]);
    !is_personal || path.parent().is_some_and(|up| has_word(up.as_str(), &["tests", "fixtures"]))
}

/// Judges a git-ignored file by its path from the top of the repository.
pub(super) fn suspicion(path: &Utf8Path) -> Suspicion {
    let (name, extension) = name_of(path);
    let is_one_of = |extensions: &[&str]| extensions.contains(&extension.as_str());
    let is_data = is_one_of(&DATA_EXTENSIONS);
    let folder = path.parent().map_or("", Utf8Path::as_str);
    // Laravel caches all of its settings, with the values from `.env`, in one file.
    if path.ends_with("bootstrap/cache/config.php")
        || (is_data && has_word(&name, &["credentials", "secret", "secrets", "account"]))
    {
        Suspicion::Likely
    } else if is_generated(folder) {
        Suspicion::None
    } else if is_one_of(&DATABASE_EXTENSIONS) {
        if path.as_str().contains("test") { Suspicion::None } else { Suspicion::Likely }
    } else if !is_data && !is_one_of(&CODE_EXTENSIONS) {
        Suspicion::None
    } else if !has_word(&name, &TOOL_WORDS) && (is_data || is_for_settings(path.as_str())) {
        Suspicion::Likely
    } else {
        Suspicion::Possible
    }
}

/// Whether a framework or tool fills this folder as it runs.
pub(in crate::runner) fn is_generated(folder: &str) -> bool {
    has_word(folder, &GENERATED_FOLDERS)
}

pub(super) fn is_for_settings(path: &str) -> bool {
    has_word(path, &SETTINGS_WORDS)
}

fn has_word(text: &str, words: &[&str]) -> bool {
    let is_listed = |part: &str| words.iter().any(|word| word.eq_ignore_ascii_case(part));
    text.split(['/', '.', '-']).any(|part| is_listed(part) || part.split('_').any(is_listed))
}

/// The name and its extension in lower case. A backup counts as the file that it copies.
fn name_of(path: &Utf8Path) -> (String, String) {
    let name = path.file_name().unwrap_or_default().to_lowercase();
    let name = BACKUP_ENDINGS.iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name);
    (name.into(), name.rsplit_once('.').map_or("", |(_, extension)| extension).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ignored_settings_are_suspect_and_what_frameworks_generate_is_not() {
        let likely = [
            "app/config/parameters.yml",
            "app/etc/env.php",
            "bootstrap/cache/config.php",
            "config/app_local.php",
            "database/database.sqlite",
            "docker-compose.override.yml",
            "sites/default/settings.local.php.bak",
            "storage/app/service-account.json",
        ];
        let possible = ["_ide_helper.php", "package-lock.json", "phpunit.xml"];
        let none = [
            "bootstrap/cache/packages.php",
            "database/testing.sqlite",
            "public/build/manifest.json",
            "storage/framework/views/0a1b.php",
            "var/cache/test/Symfony/Config/FrameworkConfig.php",
        ];
        for (paths, expected) in [
            (&likely[..], Suspicion::Likely),
            (&possible, Suspicion::Possible),
            (&none, Suspicion::None),
        ] {
            for path in paths {
                assert_eq!(suspicion(Utf8Path::new(path)), expected, "{path}");
            }
        }
    }
}
