<?php

// Lets agent-loop see each test's result where its variables do not arrive, as in a container.
// Have Composer autoload this file. It does nothing unless agent-loop is running a check.

declare(strict_types=1);

(static function (): void {
    if (PHP_SAPI !== 'cli' || class_exists('AgentLoopProbe', false)) {
        return;
    }
    // This file lies in .agent-loop/, or in a Composer package at any depth below the project.
    $root = dirname(__DIR__);
    while (!@is_dir("$root/.agent-loop") && dirname($root) !== $root) {
        $root = dirname($root);
    }
    $probe = "$root/.agent-loop/cache/run/probe.php";
    if (@is_file($probe)) {
        define('AGENT_LOOP_LOADER', true);
        require $probe;
    }
})();
