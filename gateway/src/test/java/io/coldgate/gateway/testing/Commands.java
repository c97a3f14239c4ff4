package io.coldgate.gateway.testing;

/** Counts the commands that reach the server on a session. */
public final class Commands {
    private Commands() {}

    /** How many statements the session has sent to the server, and how many it has prepared. */
    private static long sent(Client client) {
        return client.rows("SHOW SESSION STATUS WHERE Variable_name IN ('Questions', 'Com_stmt_prepare')").stream()
                .mapToLong(row -> Long.parseLong(row.get(1)))
                .sum();
    }

    public static long commandsFor(Client client, Runnable work) {
        long first = sent(client);
        long second = sent(client);
        work.run();
        return sent(client) - second - (second - first);
    }

    /** Checks that the script gives the same on both, and returns how many more commands it takes through the gateway. */
    public static long extraCommands(Pair pair, String script) {
        long[] twins = {0};
        return commandsFor(pair.gateway(), () -> twins[0] = commandsFor(pair.twin(), () -> pair.assertSame(script)))
                - twins[0];
    }

    public static boolean isRelayed(Pair pair, String script) {
        return extraCommands(pair, script) == 0;
    }
}
