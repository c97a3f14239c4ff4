package io.coldgate.sql.testing;

import static java.util.stream.Collectors.joining;

import io.coldgate.sql.tree.CompoundStatement;
import io.coldgate.sql.tree.Dml;
import io.coldgate.sql.tree.Dml.Assignment;
import io.coldgate.sql.tree.Dml.Delete;
import io.coldgate.sql.tree.Dml.Insert;
import io.coldgate.sql.tree.Dml.Searched;
import io.coldgate.sql.tree.Dml.Update;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query;
import io.coldgate.sql.tree.Query.Cte;
import io.coldgate.sql.tree.Query.Into;
import io.coldgate.sql.tree.Query.LimitClause;
import io.coldgate.sql.tree.Query.LockClause;
import io.coldgate.sql.tree.Query.NestedQuery;
import io.coldgate.sql.tree.Query.OrderKey;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.Query.SelectItem;
import io.coldgate.sql.tree.Query.SetOperation;
import io.coldgate.sql.tree.Query.TableQuery;
import io.coldgate.sql.tree.Query.Tail;
import io.coldgate.sql.tree.Query.ValuesQuery;
import io.coldgate.sql.tree.Query.WithClause;
import io.coldgate.sql.tree.Query.WithQuery;
import io.coldgate.sql.tree.SessionCommand;
import io.coldgate.sql.tree.SessionCommand.Do;
import io.coldgate.sql.tree.SessionCommand.Explain;
import io.coldgate.sql.tree.SessionCommand.SetStatement;
import io.coldgate.sql.tree.SessionCommand.SetVariables;
import io.coldgate.sql.tree.SessionCommand.VariableSetting;
import io.coldgate.sql.tree.TableExpression;
import io.coldgate.sql.tree.TableExpression.DerivedTable;
import io.coldgate.sql.tree.TableExpression.Join;
import io.coldgate.sql.tree.TableExpression.NamedTable;
import io.coldgate.sql.tree.TableExpression.NestedTables;
import io.coldgate.sql.tree.TableExpression.TableFunction;
import io.coldgate.sql.tree.Window;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes a tree as SQL from its fields alone, so that the text shows what the parser understood. */
public final class TreePrinter {
    /** Writes only the parentheses that the tree holds. */
    public static final TreePrinter PLAIN = new TreePrinter(false);

    /** Puts every operator, join and operand of a set operation in parentheses, so that no precedence applies. */
    public static final TreePrinter PARENTHESIZED = new TreePrinter(true);

    private final boolean groups;
    private final ExpressionPrinter expressions = new ExpressionPrinter(this);

    private TreePrinter(boolean groups) {
        this.groups = groups;
    }

    /** An opaque node is written as the list of its children, which is not SQL. */
    public String print(Node node) {
        if (node instanceof Opaque opaque) {
            return (opaque.hidesQuery() ? "opaque-query" : "opaque")
                    + opaque.children().stream()
                            .map(child -> (child instanceof Identifier ? "table " : "") + print(child))
                            .toList();
        } else if (node instanceof Expression expression) {
            return expressions.print(expression);
        } else if (node instanceof Query query) {
            return query(query);
        } else if (node instanceof TableExpression tables) {
            return tables(tables);
        } else if (node instanceof Dml write) {
            return write(write) + clause("RETURNING", write.returning());
        } else if (node instanceof SessionCommand command) {
            return command(command);
        } else if (node instanceof CompoundStatement statement) {
            return new ProgramPrinter(this).print(statement);
        }
        return part(node);
    }

    private String part(Node node) {
        if (node instanceof SelectItem item) {
            // A string alone would get its content as an alias.
            boolean joined = item.expression() instanceof Literal text && text.isPlainString() && item.alias() == null;
            return print(item.expression()) + (joined ? " ''" : alias(item.alias()));
        } else if (node instanceof OrderKey key) {
            return print(key.expression()) + (key.descending() ? " DESC" : "");
        } else if (node instanceof Identifier table) {
            return prefix(table.schema()) + name(table.name());
        } else if (node instanceof Cte cte) {
            return name(cte.name()) + names(" ", cte.columns()) + " AS " + print(cte.subquery());
        } else if (node instanceof Window.Definition window) {
            return name(window.name()) + " AS " + expressions.window(window.window());
        } else if (node instanceof Assignment assignment) {
            return print(assignment.target()) + " = " + print(assignment.value());
        }
        VariableSetting setting = (VariableSetting) node;
        return print(setting.variable()) + " = " + print(setting.value());
    }

    private String query(Query node) {
        if (node instanceof WithQuery query) {
            return with(query.with()) + print(query.body());
        }
        return body(node) + tail(node.tail());
    }

    private String body(Query node) {
        if (node instanceof Select select) {
            return "SELECT" + words(select.options()) + " " + list(select.items())
                    + clause("FROM", select.from())
                    + clause("WHERE", select.where())
                    + clause("GROUP BY", select.groupBy())
                    + (select.rollup() ? " WITH ROLLUP" : "")
                    + clause("HAVING", select.having())
                    + clause("WINDOW", select.windows());
        } else if (node instanceof SetOperation operation) {
            String text = group(print(operation.operands().get(0)));
            for (int i = 0; i < operation.operators().size(); i++) {
                text = (i == 0 ? text : group(text)) + " "
                        + operation.operators().get(i) + " "
                        + group(print(operation.operands().get(i + 1)));
            }
            return text;
        } else if (node instanceof NestedQuery nested) {
            return "(" + print(nested.inner()) + ")";
        } else if (node instanceof ValuesQuery values) {
            return "VALUES " + list(values.rows());
        }
        return "TABLE " + print(((TableQuery) node).table());
    }

    private String with(@Nullable WithClause with) {
        return with == null ? "" : (with.recursive() ? "WITH RECURSIVE " : "WITH ") + list(with.tables()) + " ";
    }

    private String tail(Tail tail) {
        Into into = tail.into();
        return clause("ORDER BY", tail.orderBy())
                + limit(tail.limit())
                + clause("PROCEDURE", tail.procedure())
                + (into == null ? "" : into.targets().isEmpty() ? " INTO OUTFILE ''" : clause("INTO", into.targets()))
                + tail.locks().stream().map(this::lock).collect(joining());
    }

    private String lock(LockClause lock) {
        return (lock.exclusive() ? " FOR UPDATE" : " FOR SHARE")
                + clause("OF", lock.tables())
                + (lock.waiting().isEmpty() ? "" : " " + lock.waiting())
                + (lock.waiting().equals("WAIT") ? " 1" : "");
    }

    String limit(@Nullable LimitClause limit) {
        if (limit == null) {
            return "";
        } else if (limit.plain()) {
            return clause("LIMIT", limit.count()) + clause("OFFSET", limit.offset());
        }
        return (limit.offset() == null ? "" : clause("OFFSET", limit.offset()) + " ROWS")
                + (limit.count() != null
                        ? clause("FETCH FIRST", limit.count()) + " ROWS WITH TIES"
                        : limit.offset() == null ? " FETCH FIRST ROW ONLY" : "");
    }

    private String tables(TableExpression node) {
        if (node instanceof NamedTable table) {
            return print(table.name())
                    + names(" PARTITION ", table.partitions())
                    + alias(table.alias())
                    + (table.hinted() ? " USE INDEX ()" : "");
        } else if (node instanceof DerivedTable table) {
            return (table.lateral() ? "LATERAL " : "")
                    + print(table.subquery())
                    + alias(table.alias())
                    + names(" ", table.columns());
        } else if (node instanceof TableFunction function) {
            return (function.columns().isEmpty() ? print(function.call()) : jsonTable(function))
                    + alias(function.alias());
        } else if (node instanceof NestedTables nested) {
            return groups && nested.inner() instanceof Join ? print(nested.inner()) : "(" + print(nested.inner()) + ")";
        } else if (node instanceof Join join) {
            String operator = switch (join.kind()) {
                case COMMA -> ", ";
                case INNER -> " JOIN ";
                case STRAIGHT -> " STRAIGHT_JOIN ";
                case LEFT, RIGHT -> " " + join.kind() + " JOIN ";
            };
            return group(print(join.left())
                    + (join.natural() ? " NATURAL" : "")
                    + operator
                    + print(join.right())
                    + clause("ON", join.on())
                    + names(" USING ", join.using()));
        }
        return "DUAL";
    }

    private String jsonTable(TableFunction function) {
        return function.columns().stream()
                .map(column -> name(column.name())
                        + (column.type() == null
                                ? " FOR ORDINALITY"
                                : " " + expressions.type(column.type()) + " PATH '$'"))
                .collect(joining(", ", "JSON_TABLE(" + list(function.call().arguments()) + " COLUMNS (", "))"));
    }

    private String write(Dml node) {
        String ignore = node.ignore() ? " IGNORE" : "";
        if (node instanceof Insert insert) {
            return (insert.replace() ? "REPLACE" : "INSERT") + ignore + " INTO " + print(insert.table())
                    + (insert.columns().isEmpty() ? "" : " (" + list(insert.columns()) + ")")
                    + clause("VALUES", insert.values())
                    + clause("SET", insert.set())
                    + (insert.query() == null ? "" : " " + print(insert.query()))
                    + alias(insert.rowAlias())
                    + names(" ", insert.aliasColumns())
                    + clause("ON DUPLICATE KEY UPDATE", insert.onDuplicate());
        }
        Searched write = (Searched) node;
        String head = write instanceof Update update
                ? "UPDATE" + ignore + " " + print(update.tables()) + clause("SET", update.assignments())
                : ("DELETE" + ignore + " " + list(((Delete) write).targets())).strip() + clause("FROM", write.tables());
        return with(write.with())
                + head
                + clause("WHERE", write.where())
                + clause("ORDER BY", write.orderBy())
                + limit(write.limit());
    }

    private String command(SessionCommand node) {
        if (node instanceof SetVariables set) {
            return "SET " + list(set.settings());
        } else if (node instanceof SetStatement set) {
            return "SET STATEMENT " + list(set.settings()) + clause("FOR", set.statement());
        } else if (node instanceof Explain explain) {
            Set<String> options = new HashSet<>(explain.options());
            return (options.remove("EXPLAIN")
                            ? "EXPLAIN" + words(options)
                            : words(options).strip()) + " " + print(explain.statement());
        }
        return "DO " + list(((Do) node).expressions());
    }

    boolean groups() {
        return groups;
    }

    String group(String text) {
        return groups ? "(" + text + ")" : text;
    }

    String list(List<? extends Node> nodes) {
        return nodes.stream().map(this::print).collect(joining(", "));
    }

    String clause(String keyword, @Nullable Node node) {
        return node == null ? "" : " " + keyword + " " + print(node);
    }

    String clause(String keyword, List<? extends Node> nodes) {
        return nodes.isEmpty() ? "" : " " + keyword + " " + list(nodes);
    }

    /** Only a letter, perhaps with digits, goes without quotes, since no keyword is so short. */
    static String name(String name) {
        return name.matches("[a-z]\\d*") ? name : "`" + name.replace("`", "``") + "`";
    }

    static String prefix(@Nullable String qualifier) {
        return qualifier == null ? "" : name(qualifier) + ".";
    }

    static String words(Set<String> words) {
        return words.stream().sorted().map(word -> " " + word).collect(joining());
    }

    private static String alias(@Nullable String alias) {
        return alias == null ? "" : " AS " + name(alias);
    }

    private static String names(String before, List<String> names) {
        return names.isEmpty() ? "" : names.stream().map(TreePrinter::name).collect(joining(", ", before + "(", ")"));
    }
}
