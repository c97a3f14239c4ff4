package io.coldgate.core.mysql;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How many statements that change definitions a server has begun. Any account may read these counters, in one query however
 * many tables there are, and while they stand still no definition needs to be read again.
 *
 * @param tables statements that can make, empty or remove a table
 * @param programs statements that can change a table's definition, or make a name lead to another table
 * @param names those of them that can give a name to a view or routine, or change what one does
 * @param announcements see {@link #announce}
 */
public record DdlCounters(long tables, long programs, long names, List<Long> announcements) {
    private static final List<String> TABLES =
            counters("create_table drop_table drop_db truncate optimize repair import");
    private static final List<String> PROGRAMS = counters(
            "alter_table rename_table create_index drop_index create_view drop_view create_trigger drop_trigger create_procedure drop_procedure"
                    + " create_function drop_function create_event alter_event drop_event create_package create_package_body");
    private static final List<String> NAMES =
            counters("rename_table create_view create_procedure create_function create_package create_package_body");
    private static final String ANNOUNCEMENTS = "Com_show_privileges";
    private static final String UPTIME = "Uptime";
    private static final String SINCE_FLUSH = "Uptime_since_flush_status";

    /** Gives names and values, for {@link #of}. */
    public static final String QUERY = Stream.of(TABLES, PROGRAMS, List.of(ANNOUNCEMENTS, UPTIME, SINCE_FLUSH))
            .flatMap(List::stream)
            .collect(Collectors.joining("', '", "SHOW GLOBAL STATUS WHERE Variable_name IN ('", "')"));

    private static List<String> counters(String commands) {
        return Stream.of(commands.split(" ")).map(command -> "Com_" + command).toList();
    }

    public static DdlCounters of(Map<String, Long> status) {
        return new DdlCounters(
                sum(status, TABLES),
                sum(status, PROGRAMS),
                sum(status, NAMES),
                // A flush may set the counter back, so the time of the last one belongs with it.
                List.of(
                        status.getOrDefault(ANNOUNCEMENTS, -1L),
                        status.getOrDefault(UPTIME, 0L) - status.getOrDefault(SINCE_FLUSH, 0L)));
    }

    private static long sum(Map<String, Long> status, List<String> names) {
        return names.stream().mapToLong(name -> status.getOrDefault(name, 0L)).sum();
    }

    public static DdlCounters read(DbConnection db) {
        Map<String, Long> status = new HashMap<>();
        db.list(QUERY, row -> Map.entry(row.getString(1), row.getLong(2)))
                .forEach(counter -> status.put(counter.getKey(), counter.getValue()));
        return of(status);
    }

    /**
     * Raises a server counter to signal that the catalog has a new name of an archived table. The counter outlasts the
     * caller's connection, and a gateway that cannot log in reads it through a client's session. The statement that
     * raises it was chosen for being harmless and rare.
     */
    public static void announce(DbConnection db) {
        db.strings("SHOW PRIVILEGES");
    }
}
