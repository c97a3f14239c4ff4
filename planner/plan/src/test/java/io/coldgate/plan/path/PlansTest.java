package io.coldgate.plan.path;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.coldgate.plan.testing.FakeSchema;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Checks the cases in {@code src/test/resources/plans}. A case is a statement on one line. The indented lines under it
 * give its path, each archived table's filter, and the text that MySQL runs, in which <code>{a}</code> stands for the
 * derived table with both tiers of {@code a}. {@code -Dupdate} rewrites those lines; review the difference.
 */
class PlansTest {
    private static final Path CASES =
            Path.of(System.getProperty("coldgate.home"), "planner/plan/src/test/resources/plans");
    private static final String INDENT = "    ";

    private final FakeSchema schema = new FakeSchema(FakeSchema.MYSQL)
            .withArchivedTable("""
                    CREATE TABLE a (id INT PRIMARY KEY, k INT, x INT, price DECIMAL(8, 2), name VARCHAR(20), at DATETIME,
                      state ENUM('new', 'done'), ratio DOUBLE, doc JSON)""")
            .withArchivedTable("CREATE TABLE b (id INT PRIMARY KEY, k INT, y INT)")
            .withArchivedTable("CREATE TABLE c (id INT PRIMARY KEY, k INT, z INT, secret INT INVISIBLE)")
            .withHotTable("CREATE TABLE hot (id INT PRIMARY KEY, k INT, x INT, h INT, y INT INVISIBLE)")
            .withView("positive", "select `s`.`b`.`id` AS `id`,`s`.`b`.`y` AS `y` from `s`.`b` where `s`.`b`.`y` > 0")
            .withStoredFunction("audit");

    @TestFactory
    List<DynamicTest> eachStatementHasItsPlan() throws IOException {
        List<DynamicTest> tests = new ArrayList<>();
        try (Stream<Path> files = Files.list(CASES)) {
            for (Path file : files.sorted().toList()) {
                if (System.getProperty("update") != null) {
                    update(file);
                }
                tests.addAll(casesIn(file));
            }
        }
        assertThat(tests).isNotEmpty();
        return tests;
    }

    private List<DynamicTest> casesIn(Path file) throws IOException {
        List<String> lines = Files.readAllLines(file);
        return IntStream.range(0, lines.size())
                .filter(i -> isStatement(lines.get(i)))
                .mapToObj(i -> dynamicTest(
                        file.getFileName() + ":" + (i + 1),
                        () -> assertThat(planOf(lines.get(i)))
                                .as(lines.get(i))
                                .isEqualTo(lines.stream()
                                        .skip(i + 1)
                                        .takeWhile(line -> line.startsWith(INDENT))
                                        .toList())))
                .toList();
    }

    private void update(Path file) throws IOException {
        List<String> lines = new ArrayList<>();
        for (String line : Files.readAllLines(file)) {
            if (!line.startsWith(INDENT)) {
                lines.add(line);
            }
            if (isStatement(line)) {
                lines.addAll(planOf(line));
            }
        }
        Files.write(file, lines);
    }

    private static boolean isStatement(String line) {
        return !line.isEmpty() && !line.startsWith("#") && !line.startsWith(INDENT);
    }

    private List<String> planOf(String statement) {
        return PlanText.of(schema, statement).stream()
                .map(line -> INDENT + line)
                .toList();
    }
}
