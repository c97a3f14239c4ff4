package io.coldgate.gateway.cli;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;

/** A command that takes any number of tables. */
abstract class TablesCommand extends ShardsCommand {
    @CommandLine.Parameters(paramLabel = "TABLE", description = "As schema.table (default: all).")
    List<String> names = new ArrayList<>();

    @Override
    List<String> names() {
        return names;
    }
}
