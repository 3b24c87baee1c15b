<?php

// PHP loads this before every script that a check starts. It has test runners write a JUnit report,
// and notes which files were loaded. It must run on PHP 7.1, and leave no global variable behind.

declare(strict_types=1);

if (!class_exists('AgentLoopProbe', false)) {
    final class AgentLoopProbe
    {
        private const RUNNERS = '/^(?:simple-)?(phpunit|pest|paratest|codecept)(?:-[\d.]+)?(?:\.phar|\.php)?$/';
        private const NO_RUN = '/^(-h|-V|--(help|version|(atleast|check)-version|list-.*|init|type-coverage'
            . '|(generate|migrate|validate|check-php)-configuration|warm-coverage-cache))(=|$)/';
        private const ANALYSERS = '/^(phpstan|psalm|phan|pint|php-cs-fixer|phpcs|ecs|rector|phpmd|deptrac'
            . '|parallel-lint|phpinsights|infection|twig-cs-fixer)(\.phar)?$/';
        private const STOPS_EARLY = '/^--(stop-on-[a-z]+|bail|fail-fast)(=|$)/';
        /** Finding the test behind a line needs a backtrace, so a hot line is only sampled. */
        private const EAGER_HITS = 200;
        /** In seconds. No runner gets from one test class to the next this fast. */
        private const SAMPLE_GAP = 0.00005;

        /** @var array{mode: string, forgives_failures: bool, tree: string} */
        private static $settings;
        /** @var string */
        private static $id;
        /** @var array<int, int> */
        private static $hits = [];
        /** @var array<int, float> */
        private static $sampled = [];
        /** @var array<string, true> */
        private static $noted = [];

        public static function start(): void
        {
            if (!self::readSettings()) {
                return;
            }
            register_shutdown_function(static function (): void {
                self::note('files', implode("\n", get_included_files()));
            });
            // A runner that the tests themselves start is their business.
            if (getenv('AGENT_LOOP_RUNNER') !== false) {
                return;
            }
            self::skipAnalysers();
            $runner = self::runner();
            if ($runner !== null) {
                self::startRunner($runner);
            }
        }

        /** For a container, which got no variables: starts the runner anew, this time with the probe. */
        public static function relaunch(): void
        {
            if (getenv('AGENT_LOOP_RELAUNCHED') !== false || !self::readSettings()) {
                return;
            }
            self::skipAnalysers();
            if (self::runner() === null) {
                return;
            }
            self::note('root', __DIR__);
            $ini = __DIR__ . '/notes/' . self::$id;
            mkdir($ini);
            chmod($ini, 0777);
            file_put_contents("$ini/probe.ini", 'agent_loop.prepend=${auto_prepend_file}' . "\n"
                . 'auto_prepend_file="' . addcslashes(__FILE__, '"\\$') . "\"\n");
            putenv('PHP_INI_SCAN_DIR=' . getenv('PHP_INI_SCAN_DIR') . PATH_SEPARATOR . $ini);
            putenv('AGENT_LOOP_RELAUNCHED=1');

            // Only the system's record of the command line still has options such as `-d`.
            $recorded = is_readable('/proc/self/cmdline') ? file_get_contents('/proc/self/cmdline') : false;
            $words = $recorded ? array_slice(explode("\0", substr($recorded, 0, -1)), 1) : self::arguments();
            if (self::isReplay()) {
                $inTree = static function (string $word): string {
                    $root = preg_quote(dirname(__DIR__, 3) . '/', '~');
                    return (string) preg_replace("~(^|=)$root~", '${1}' . self::tree() . '/', $word);
                };
                $words = array_map($inTree, $words);
                if (!chdir($inTree(getcwd() . '/'))) {
                    exit(1);
                }
            }
            passthru(implode(' ', array_map('escapeshellarg', array_merge([PHP_BINARY], $words))), $code);
            exit($code);
        }

        /** Called from each changed statement, in a scratch tree only. */
        public static function hit(int $statement): void
        {
            $count = self::$hits[$statement] = (self::$hits[$statement] ?? 0) + 1;
            if ($count > self::EAGER_HITS && microtime(true) - self::$sampled[$statement] < self::SAMPLE_GAP) {
                return;
            }
            $line = $statement . ' ' . self::runningTest();
            self::$sampled[$statement] = microtime(true);
            if (!isset(self::$noted[$line])) {
                self::$noted[$line] = true;
                self::$hits[$statement] = 0;
                self::note('hits', "$line\n");
            }
        }

        /** The file that the user's own settings prepend, if any. */
        public static function usersPrepend(): string
        {
            $file = get_cfg_var('agent_loop.prepend');
            return is_string($file) && strtolower($file) !== 'none' ? $file : '';
        }

        private static function startRunner(string $runner): void
        {
            if (self::isReplay() && strpos(getcwd() . '/', realpath(__DIR__ . '/tree') . '/') !== 0) {
                exit(1);
            }
            self::note('runner', $runner);
            if (self::$settings['mode'] === 'detect') {
                exit(0);
            }
            putenv('AGENT_LOOP_RUNNER=1');
            $_ENV['AGENT_LOOP_RUNNER'] = $_SERVER['AGENT_LOOP_RUNNER'] = '1';

            $report = __DIR__ . '/reports/' . self::$id . '.xml';
            $words = self::arguments();
            $added = [];
            if (self::isReplay()) {
                $words = array_values(preg_grep(self::STOPS_EARLY, $words, PREG_GREP_INVERT) ?: []);
            }
            if (self::$settings['mode'] === 'mutant' && in_array($runner, ['phpunit', 'pest'], true)) {
                $added = ['--stop-on-failure', '--stop-on-error'];
            }
            $named = self::option($words, '--log-junit');
            $configured = $named === null && $runner !== 'codecept' ? self::configuredReport($words) : null;
            if ($runner === 'codecept') {
                $added[] = (preg_grep('/^--xml(=|$)/', $words) ? '--phpunit-xml=' : '--xml=') . $report;
            } elseif ($named === null) {
                $added[] = "--log-junit=$report";
            } else {
                $named = self::absolute($named, (string) getcwd());
                // A report from an earlier run must not pass for this one's.
                if (is_file($named)) {
                    unlink($named);
                }
            }
            $end = array_search('--', $words, true);
            array_splice($words, is_int($end) ? $end : count($words), 0, $added);
            $GLOBALS['argv'] = $_SERVER['argv'] = $words;
            $GLOBALS['argc'] = $_SERVER['argc'] = count($words);

            register_shutdown_function(static function () use ($report, $named, $configured): void {
                self::copy($named, $report);
                self::copy($report, $configured);
                self::endRunner($report);
            });
        }

        private static function endRunner(string $report): void
        {
            if (!preg_grep('/^(PHPUnit|Pest|ParaTest|Codeception)\\\\/', get_declared_classes())) {
                self::note('imitation', '');
            }
            $hasFailures = static function () use ($report): bool {
                $text = is_file($report) ? (string) file_get_contents($report) : '';
                return preg_match('/<(failure|error)\b/', $text) === 1;
            };
            // The report has the verdict, and the command's later steps have to run all the same.
            if (self::isReplay() || (self::$settings['forgives_failures'] && $hasFailures())) {
                register_shutdown_function(static function (): void {
                    exit(0);
                });
            }
        }

        /** A replay is about tests. An analyser would take long, and stumble over the files left out. */
        private static function skipAnalysers(): void
        {
            $program = basename(self::arguments()[0] ?? '');
            if (self::$settings['mode'] !== 'check' && preg_match(self::ANALYSERS, $program)) {
                exit(0);
            }
        }

        private static function runner(): ?string
        {
            $words = self::arguments();
            if (!preg_match(self::RUNNERS, basename($words[0] ?? ''), $name) || preg_grep(self::NO_RUN, $words)) {
                return null;
            }
            return $name[1] === 'codecept' && !in_array('run', $words, true) ? null : $name[1];
        }

        /** The class or file of the outermost test on the stack; empty if there is none. */
        private static function runningTest(): string
        {
            $file = '';
            foreach (debug_backtrace(DEBUG_BACKTRACE_PROVIDE_OBJECT | DEBUG_BACKTRACE_IGNORE_ARGS) as $frame) {
                if (isset($frame['object']) && is_a($frame['object'], 'PHPUnit\Framework\TestCase')) {
                    return get_class($frame['object']);
                }
                if (preg_match('/(Test|Cest)\.php$/', $frame['file'] ?? '') && $file === '') {
                    $file = $frame['file'] ?? '';
                }
            }
            return $file;
        }

        /**
         * Where the runner's settings want a report. Our option overrides that, so it gets a copy.
         *
         * @param list<string> $words
         */
        private static function configuredReport(array $words): ?string
        {
            $named = self::option($words, '--configuration') ?? self::option($words, '-c') ?? '.';
            $files = [$named, "$named/phpunit.xml", "$named/phpunit.dist.xml", "$named/phpunit.xml.dist"];
            $file = current(array_filter($files, 'is_file'));
            if ($file === false || array_intersect(['--no-logging', '--no-configuration'], $words)) {
                return null;
            }
            $settings = (string) preg_replace('/<!--.*?-->/s', '', (string) file_get_contents($file));
            $pattern = '/<(?:junit\s[^>]*outputFile|log\s(?=[^>]*type="junit")[^>]*target)="([^"]+)"/';
            return preg_match($pattern, $settings, $found)
                ? self::absolute(html_entity_decode($found[1]), dirname((string) realpath($file)))
                : null;
        }

        /** @param list<string> $words */
        private static function option(array $words, string $name): ?string
        {
            foreach ($words as $at => $word) {
                if ($word === $name) {
                    return $words[$at + 1] ?? null;
                }
                if (strpos($word, "$name=") === 0) {
                    return substr($word, strlen($name) + 1);
                }
            }
            return null;
        }

        private static function absolute(string $path, string $folder): string
        {
            return strpos($path, '/') === 0 ? $path : "$folder/$path";
        }

        private static function copy(?string $from, ?string $to): void
        {
            if ($from !== null && $to !== null && is_file($from)) {
                is_dir(dirname($to)) || @mkdir(dirname($to), 0777, true);
                @copy($from, $to);
            }
        }

        private static function readSettings(): bool
        {
            $text = @file_get_contents(__DIR__ . '/settings.json');
            if ($text === false) {
                return false;
            }
            self::$settings = json_decode($text, true);
            self::$id = bin2hex(random_bytes(8));
            return true;
        }

        private static function note(string $kind, string $text): void
        {
            @file_put_contents(__DIR__ . '/notes/' . self::$id . ".$kind", $text, FILE_APPEND);
        }

        /** @return list<string> */
        private static function arguments(): array
        {
            return PHP_SAPI === 'cli' || PHP_SAPI === 'phpdbg' ? $_SERVER['argv'] ?? [] : [];
        }

        private static function isReplay(): bool
        {
            return in_array(self::$settings['mode'], ['replay', 'mutant'], true);
        }

        private static function tree(): string
        {
            return (string) realpath(__DIR__ . '/' . self::$settings['tree']);
        }
    }

    if (defined('AGENT_LOOP_LOADER')) {
        AgentLoopProbe::relaunch();
    } else {
        AgentLoopProbe::start();
        if (AgentLoopProbe::usersPrepend() !== '') {
            require AgentLoopProbe::usersPrepend();
        }
    }
}
