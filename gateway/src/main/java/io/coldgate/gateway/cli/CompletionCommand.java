package io.coldgate.gateway.cli;

import picocli.AutoComplete;
import picocli.CommandLine;

/** {@code coldgate completion}. */
@CommandLine.Command(
        name = "completion",
        description = "Print a script that completes commands and options in bash and zsh.",
        footer = {"%nExample:", "  source <(coldgate completion)"})
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class CompletionCommand implements Runnable {
    @CommandLine.Spec
    CommandLine.Model.CommandSpec spec;

    @Override
    public void run() {
        spec.commandLine()
                .getOut()
                .println(AutoComplete.bash(spec.root().name(), spec.root().commandLine()));
    }
}
