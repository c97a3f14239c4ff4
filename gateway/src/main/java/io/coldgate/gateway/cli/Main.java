package io.coldgate.gateway.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.DnsCache;
import java.io.PrintWriter;
import java.util.List;
import java.util.ResourceBundle;
import picocli.CommandLine;

/** The {@code coldgate} command. */
@CommandLine.Command(
        name = "coldgate",
        versionProvider = Main.Version.class,
        description = "Moves old MySQL rows to Parquet on S3, and keeps answering for them.",
        subcommands = {
            DemoCommand.class,
            ServeCommand.class,
            CheckCommand.class,
            ArchiveCommand.class,
            ValidateCommand.class,
            ImportExportCommand.class,
            StatusCommand.class,
            FilesCommand.class,
            CompactCommand.class,
            ReclaimCommand.class,
            LoadCommand.class,
            RestoreCommand.class,
            ReleaseCommand.class,
            EraseCommand.class,
            ExpireCommand.class,
            ReconcileCommand.class,
            AdoptCommand.class,
            RebuildCommand.class,
            CompletionCommand.class
        },
        footer = {
            "%nStart with `coldgate demo`. `coldgate COMMAND --help` has options and examples.",
            "Exit status: 0 done, 1 failed or differences found, 2 wrong usage or%nconfiguration."
        })
public final class Main {
    static final int FAILED = 1;
    static final int WRONG_USAGE = 2;

    @CommandLine.Mixin
    final HelpOption help = new HelpOption();

    @CommandLine.Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Show the version.")
    boolean version;

    /** The option that every command has. */
    static final class HelpOption {
        @CommandLine.Option(
                names = {"-h", "--help"},
                usageHelp = true,
                scope = CommandLine.ScopeType.INHERIT,
                description = "Show this help.")
        boolean help;
    }

    /** Reads what the build wrote. */
    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "coldgate " + ResourceBundle.getBundle("coldgate").getString("version")
            };
        }
    }

    private Main() {}

    public static void main(String[] arguments) {
        DnsCache.shorten();
        System.exit(run(new PrintWriter(System.out, true, UTF_8), new PrintWriter(System.err, true, UTF_8), arguments));
    }

    /** Returns the exit status. */
    public static int run(PrintWriter out, PrintWriter err, String... arguments) {
        CommandLine commands = commandLine(arguments);
        CommandLine.IParameterExceptionHandler usage = commands.getParameterExceptionHandler();
        return commands.setOut(out)
                .setErr(err)
                // A tenant may start with @.
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((mistake, typed) -> {
                    JsonReport json = new JsonReport();
                    // Parsing stopped at the mistake, perhaps before the option.
                    json.wanted = List.of(typed).contains(JsonReport.OPTION);
                    json.error(null, null, String.valueOf(mistake.getMessage()));
                    json.print(out, mistake.getCommandLine().getCommandName(), WRONG_USAGE);
                    return usage.handleParseException(mistake, typed);
                })
                .setExecutionExceptionHandler((failure, command, parsed) -> report(failure, err))
                .execute(arguments);
    }

    /** Picocli is slow to inspect a command, so it is given only the one that is named. Completion lists them all. */
    private static CommandLine commandLine(String... arguments) {
        CommandLine.Command all = Main.class.getAnnotation(CommandLine.Command.class);
        for (Class<?> command : all.subcommands()) {
            String name = command.getAnnotation(CommandLine.Command.class).name();
            if (arguments.length > 0 && name.equals(arguments[0]) && command != CompletionCommand.class) {
                return new CommandLine(new HelpOption())
                        .setCommandName(all.name())
                        .addSubcommand(command);
            }
        }
        return new CommandLine(new Main());
    }

    /** One line for what a user can fix; a stack trace only for a fault in Coldgate. */
    static int report(Exception failure, PrintWriter err) {
        return report("", failure, err);
    }

    /** @param subject goes before the message */
    static int report(String subject, Exception failure, PrintWriter err) {
        if (!(failure instanceof ColdgateException)) {
            err.println("coldgate: " + subject + "internal error; please report it with this trace");
            failure.printStackTrace(err);
            return FAILED;
        }
        err.println("coldgate: " + subject + failure.getMessage());
        return failure instanceof ConfigurationException ? WRONG_USAGE : FAILED;
    }
}
