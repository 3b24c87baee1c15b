//! Whether a rule's scope and tags concern a task.

use globset::{Glob, GlobMatcher};

use crate::base::scope::{self, Scope};
use crate::learn::only_checked_files;

/// A task's files and tags, prepared for many comparisons.
pub(super) struct Reach<'a> {
    files: Vec<File<'a>>,
    tags: &'a [String],
}

/// Why a rule concerns the task.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Match {
    Global,
    /// The task's files that overlap the scope.
    Files(Vec<String>),
    Tag(String),
}

struct File<'a> {
    typed: &'a str,
    path: String,
    glob: Option<Pattern>,
}

struct Pattern {
    whole: Scope,
    /// One matcher a folder level, up to the first part that can cross levels.
    levels: Vec<GlobMatcher>,
}

impl<'a> Reach<'a> {
    pub(super) fn new(files: &'a [String], tags: &'a [String]) -> Self {
        let prepare = |typed: &'a String| {
            let path = scope::normalize(typed)?;
            Some(File { typed, glob: Pattern::of(&path), path })
        };
        Self { files: files.iter().filter_map(prepare).collect(), tags }
    }

    pub(super) fn matches(&self, scope: &[String], tags: &[String]) -> Option<Match> {
        let entries: Vec<_> = scope.iter().filter_map(|entry| scope::normalize(entry)).collect();
        if scope.is_empty() || entries.iter().any(|entry| entry == "." || entry == "*") {
            return Some(Match::Global);
        }
        let overlapping = self.files.iter().filter(|file| entries.iter().any(|e| file.overlaps(e)));
        let files: Vec<_> = overlapping.map(|file| file.typed.to_owned()).collect();
        if !files.is_empty() {
            return Some(Match::Files(files));
        }
        tags.iter().find(|tag| self.tags.contains(tag)).cloned().map(Match::Tag)
    }

    /// Whether the command certainly checks only files that the task cannot touch.
    pub(super) fn sets_aside(&self, command: &str) -> bool {
        let is_out_of_reach = |path: &String| !self.files.iter().any(|file| file.overlaps(path));
        !self.files.is_empty()
            && only_checked_files(command).is_some_and(|paths| paths.iter().all(is_out_of_reach))
    }
}

impl File<'_> {
    fn overlaps(&self, entry: &str) -> bool {
        scope::is_within(&self.path, entry)
            || scope::is_within(entry, &self.path)
            || self.glob.as_ref().is_some_and(|glob| glob.reaches(entry))
    }
}

impl Pattern {
    fn of(path: &str) -> Option<Self> {
        let whole = Scope::new(&[path]).ok().filter(|_| scope::is_glob(path))?;
        // A part does not compile alone where braces hold a `/`.
        let level = |part: &str| Glob::new(part).ok().filter(|_| !part.contains("**"));
        let levels = path.split('/').map_while(level).map(|glob| glob.compile_matcher());
        Some(Self { whole, levels: levels.collect() })
    }

    /// Whether it can cover `entry` or something beneath it.
    fn reaches(&self, entry: &str) -> bool {
        if camino::Utf8Path::new(entry).extension() == Some("php") {
            return self.whole.contains(entry);
        }
        self.levels.iter().zip(entry.split('/')).all(|(level, name)| level.is_match(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_overlaps_the_scopes_that_it_can_reach() {
        for (file, entry, overlaps) in [
            ("src", "src/", true),
            ("./src/A.php", "src", true),
            ("src\\Cart\\A.php", "src/Cart", true),
            ("/", "src/Cart", true),
            ("*", "src/Cart", true),
            ("src/CartExtra.php", "src/Cart", false),
            ("SRC/A.php", "src", false),
            ("src/*.php", "src", true),
            ("src/*.php", "src/A.php", true),
            ("src/*.php", "src/Cart", false),
            ("src/**/*Test.php", "src/Cart/Tax", true),
            ("src/**/*Test.php", "src/Cart/Total.php", false),
            ("src/**", "lib", false),
            ("packages/*/src", "packages/a", true),
            ("packages/*/src", "packages/a/tests", false),
            ("{src/a,lib}/*.php", "lib", true),
        ] {
            let files = [file.to_owned()];
            let found = Reach::new(&files, &[]).matches(&[entry.to_owned()], &[]);
            assert_eq!(found.is_some(), overlaps, "{file} {entry}");
        }
    }

    #[test]
    fn only_a_command_about_other_php_files_is_set_aside() {
        for (file, command, aside) in [
            ("src/A.php", "vendor/bin/phpstan analyse", false),
            ("src/A.php", "phpstan analyse src/B.php", true),
            ("./src/A.php", "phpstan analyse src/A.php src/B.php", false),
            ("src/*.php", "phpstan analyse 'src/B.php'", false),
            ("src/A.php", "php-cs-fixer check --config=.php-cs-fixer.dist", false),
            ("src/A.php", "php-cs-fixer check --config=.php-cs-fixer.dist.php", false),
            ("src/A.php", "php tools/no-floats.php --strict", false),
            ("src/A.php", "cd app && /usr/bin/php8.3 tools/a.php && ./b.php", false),
            ("src/A.php", "tools/no-floats.php", false),
            ("src/A.php", "php tools/lint.php src/B.php", false),
            ("src/A.php", "vendor/bin/phpunit tests/ArchTest.php", false),
            ("src/A.php", "php artisan test tests/ArchTest.php", false),
            ("src/A.php", "composer test -- tests/ArchTest.php", false),
            ("src/A.php", "phpstan analyse src/B.php src", false),
            ("src/A.php", "phpstan analyse src/B.php && phpunit", false),
            ("src/A.php", "phpcs src/*.php", false),
            ("src/A.php", "php -l /app/src/A.php", false),
            ("src/A.php", "php vendor/bin/phpstan analyse -c a.php --level 8 src/B.php", true),
            ("src/A.php", "php -l src/B.php", true),
        ] {
            let files = [file.to_owned()];
            assert_eq!(Reach::new(&files, &[]).sets_aside(command), aside, "{file} {command}");
        }
    }
}
