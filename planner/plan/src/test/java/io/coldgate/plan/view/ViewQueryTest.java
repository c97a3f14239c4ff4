package io.coldgate.plan.view;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is read off a view's query, where every table has the columns {@code a} and {@code b}. */
class ViewQueryTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            true  | a              | t.A
            true  | (a)            | 1
            true  | a + 1 AS x     | X
            true  | left(t.a,2)    | LEFT(`a`, 2) DESC
            true  | IFNULL(a, 'x') | (ifnull(a, 'x'))
            false | IFNULL(a, 'x') | IFNULL(a, 'X')
            false | IFNULL(a, ' ') | IFNULL(a, '')
            false | a + 1          | a - 1
            false | a AS b         | b
            false | a              | 2
            """)
    void findsAnEntryInGroupBy(boolean found, String item, String key) {
        assertThat(query("SELECT " + item + ", b FROM t GROUP BY " + key).groupsBy(0))
                .isEqualTo(found);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CURRENT_ROLE",
                "UNIX_TIMESTAMP()",
                "RAND()",
                "VERSION()",
                "NEXT VALUE FOR s",
                "IS_FREE_LOCK('a')",
                "@@time_zone",
                "NOW() IS STRANGE"
            })
    void refusesWhatCanChange(String item) {
        assertThatThrownBy(() -> query("SELECT " + item + " AS x FROM t"))
                .hasMessageContaining("can change while no row does");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UNIX_TIMESTAMP(a)", "DATABASE()", "'NOW()'", "t.now"})
    void acceptsWhatCannot(String item) {
        assertThat(query("SELECT " + item + " AS x FROM t").sources()).hasSize(1);
    }

    private static ViewQuery query(String text) {
        ViewSettings settings = new ViewSettings(new TableName("s", "v"), text, List.of("a"), Duration.ZERO);
        return new ViewQuery(new AnyTable(), new ServerVersion(true, 101_108), settings, List.of());
    }

    private static final class AnyTable implements ViewDictionary {
        @Override
        public boolean namesIgnoreCase() {
            return false;
        }

        @Override
        public List<String> storedFunctions(String schema) {
            return List.of();
        }

        @Override
        public Optional<ViewSourceTable> table(TableName name) {
            LiveTable live = new LiveTable(
                    name,
                    "BASE TABLE",
                    "InnoDB",
                    List.of(),
                    List.of(),
                    List.of(),
                    Map.of(),
                    Set.of(),
                    Map.of(),
                    Set.of(),
                    null);
            return Optional.of(new ViewSourceTable(live, List.of("a", "b")));
        }

        @Override
        public List<ServerObjects.ForeignKey> foreignKeys() {
            return List.of();
        }

        @Override
        public List<Column> resultColumns(ViewSettings view, String query) {
            return List.of();
        }
    }
}
