//! A test's name, as its source, its runner and a person each spell it.

use camino::Utf8Path;

use super::body::short_name;

/// What `testAddsUp`, `it('adds up')` and a runner's ``"`cart` → it adds up"`` have in common.
pub(crate) fn key(name: &str) -> String {
    let name = name.split(" with data set ").next().unwrap_or(name);
    let name = name.rsplit("` → ").next().unwrap_or(name);
    let letters: String =
        name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    let mut key = letters.as_str();
    while let Some(rest) = key.strip_prefix("test").or_else(|| key.strip_prefix("it")) {
        key = rest;
    }
    key.to_owned()
}

/// Whether `wanted`, a `Class::method`, a class, a file or a description, means this test.
pub(crate) fn is_named_by(wanted: &str, path: &str, title: &str) -> bool {
    let is_call = |text: &str| text.contains("('");
    let (group, name) =
        title.split_once("::").filter(|(group, _)| !is_call(group)).unwrap_or(("", title));
    let file = Utf8Path::new(path);
    let is_its_class = |class: &str| {
        let class = Some(short_name(class)).filter(|class| !class.is_empty());
        [Some(group), Some(path), file.file_stem(), file.file_name()].contains(&class)
    };
    let is_its_name =
        |wanted: &str| wanted == name || (!key(wanted).is_empty() && key(wanted) == key(name));
    wanted == title
        || is_its_class(wanted)
        || is_its_name(wanted)
        || wanted
            .split_once("::")
            .is_some_and(|(class, name)| is_its_class(class) && is_its_name(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_answers_to_its_method_class_file_or_description() {
        for (wanted, title, is_meant) in [
            ("CartTest::testSums", "CartTest::testSums with data set #1", true),
            ("Shop\\CartTest::testSums", "CartTest::testSums", true),
            ("CartTest", "CartTest::testSums", true),
            ("tests/CartTest.php", "CartTest::testSums", true),
            ("adds up", "cart::it('adds up')", true),
            ("it adds up", "CartTest::`cart` → it adds up", true),
            ("Cart::total works", "it('Cart::total works')", true),
            ("CartTest::testSums", "CartTest::testSumsTwice", false),
            ("OtherTest::testSums", "CartTest::testSums", false),
            ("Cart", "CartTest::testSums", false),
            ("*", "it('?')", false),
        ] {
            assert_eq!(
                is_named_by(wanted, "tests/CartTest.php", title),
                is_meant,
                "{wanted} {title}"
            );
        }
    }
}
