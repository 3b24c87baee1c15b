use proptest::prelude::*;

use super::*;

#[test]
fn a_credential_is_masked_and_the_rest_stays() {
    // Put together here, so that scanners do not take this file for a leak.
    let shaped = |start: &str| format!("{start}{}", "Zq7x".repeat(16));
    let cases = [
        ("APP_SECRET=# bin/console", "f00dfeed"),
        ("ran with DB_PASSWORD=#", "x"),
        ("APP_KEY=#", "base64:Zm9v+YmFy="),
        ("PGPASSWORD='#' psql", "two words"),
        ("PAY_KEY=#", "made-up-4711"),
        ("mysql --password=# shop", "p&ss"),
        ("mysql --password # shop", "hunter2"),
        ("mysql -uroot -p# -e 'select 1'", "hunter2"),
        ("/usr/bin/mariadb-dump -p'#' shop", "hunter2"),
        ("curl -s -u bob:# x", "hunter2"),
        ("sshpass -p # ssh x", "hunter2"),
        ("It needs password: #", "example-only"),
        ("db:\n  password: #\n  port: 1", "swordfish"),
        ("token: # was sent", "abc123def"),
        (r##"{"apiKey": "#"}"##, "abc"),
        ("'client_secret' => '#',", "abc"),
        ("$config['password'] = '#';", "abc"),
        ("define('DB_PASSWORD', '#');", "abc"),
        ("curl -H 'Authorization: Bearer #' x", "made-up-4711"),
        ("Authorization: Basic #", "YW5uOmh1bnRlcjI="),
        ("DATABASE_URL=mysql://app:#@db:3306/shop", "hun@ter2"),
        ("redis://:#@cache", "hunter2"),
        ("-----BEGIN RSA PRIVATE KEY-----#-----END RSA", &format!("\n{}\n", shaped("MII"))),
        ("pushed with #, twice", &shaped("ghp_")),
        ("(#)", &shaped("sk-ant-")),
        ("#", &shaped("AKIA")),
        ("cookie #", &shaped("eyJ")),
    ];
    for (frame, credential) in cases {
        let text = frame.replace('#', credential);
        assert_eq!(mask(&text), frame.replace('#', MASK));
        let error = refuse_in("the note", &text).unwrap_err();
        assert_eq!(error.to_string(), "the note holds what looks like a credential");
    }
}

#[test]
fn prose_code_and_commands_pass() {
    for text in [
        "DB_PASSWORD=$DB_PASSWORD phpunit",
        "DB_PASSWORD= phpunit",
        r#"DB_PASSWORD="" APP_SECRET="${APP_SECRET}" API_TOKEN=$(cat t) phpunit"#,
        "APP_SECRET=test USE_TOKEN=1 DB_PASSWORD_FILE=/run/db CACHE_KEY=v2 PWD=/app phpunit",
        "Set `APP_SECRET=` or APP_SECRET=… or APP_SECRET=<yours> or API_KEY=YOUR_KEY",
        "sh -c 'DB_PASSWORD=' && phpunit --filter=token --group password",
        "Token::parse() fails if $token === null or $password == ''",
        "$token = $request->bearerToken(); $secret = getenv('APP_SECRET'); $token=Str::random(9)",
        "'password' => 'required|min:8', 'token' => 'The token has expired.'",
        "'password' => Hash::make($plain), secret: '%env(APP_SECRET)%'",
        "Reset the password: users get a link. The token: single-use, and short.",
        "Refresh token: rotated",
        "DB_PASSWORD=password API_KEY=your-api-key phpunit, with ['token' => 'invalid-token']",
        "The token: src/Auth/Token2.php, and token: 401 is returned",
        "Send a Bearer token, or Basic authentication, as Authorization: Bearer $TOKEN",
        "mysql://app:${DB_PASSWORD}@db and ssh://git@host:22/a and http://host:80/a@b",
        "The file starts with -----BEGIN PRIVATE KEY----- and must not be committed",
        "git switch sk-1234-fix-the-rounding-of-cart-totals",
        "mysql -uroot -p$DB_PASSWORD; mkdir -pv a; mysql -p shop; docker run -u 1000:1000 php",
        "Das Passwort: größer als nötig",
    ] {
        assert_eq!(mask(text), text);
        refuse_in("the note", text).unwrap();
    }
}

#[test]
fn a_key_names_its_value() {
    assert!(in_json(&serde_json::json!({"login": [{"password": "hunter2"}]})));
    assert!(!in_json(&serde_json::json!({"password": "", "pattern_key": "cache.locale"})));
}

proptest! {
    #![proptest_config(crate::base::seeded::seeded(500))]

    #[test]
    fn masking_changes_a_text_only_if_it_holds_a_credential(
        text in "(token|DB_PASS|Bearer |PRIVATE KEY-----|://|hunter22|[=:'\" @ö\n>]){0,12}"
    ) {
        prop_assert_eq!(mask(&text) != text, in_text(&text));
    }
}
