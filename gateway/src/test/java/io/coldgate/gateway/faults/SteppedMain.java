package io.coldgate.gateway.faults;

import io.coldgate.gateway.cli.Main;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.regex.Pattern;

/**
 * Runs a Coldgate command that stops at each step until its parent sends a byte: before each commit that would change
 * something, and after each change that lasts.
 */
public final class SteppedMain {
    static final String CONNECTED = "#connected";
    static final String STEP = "#step";
    private static final Pattern CHANGE = Pattern.compile("(?s)(INSERT|UPDATE|DELETE|REPLACE) .*");
    private static final Pattern DEFINITION = Pattern.compile("(?s)(CREATE|ALTER|DROP) TABLE .*");

    private SteppedMain() {}

    public static void main(String[] arguments) throws SQLException {
        Driver real = DriverManager.getDriver("jdbc:mysql://127.0.0.1/");
        DriverManager.deregisterDriver(real);
        DriverManager.registerDriver(proxy(Driver.class, (self, method, given) -> {
            Object result = call(real, method, given);
            if (result instanceof Connection connection) {
                System.out.println(CONNECTED);
                return proxy(Connection.class, new Watched(connection));
            }
            return result;
        }));
        Main.main(arguments);
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(SteppedMain.class.getClassLoader(), new Class<?>[] {type}, handler));
    }

    private static Object call(Object target, Method method, Object[] given) throws Throwable {
        try {
            return method.invoke(target, given);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    private static synchronized void step() throws IOException {
        System.out.println(STEP);
        if (System.in.read() < 0) {
            Runtime.getRuntime().halt(1);
        }
    }

    private static final class Watched implements InvocationHandler {
        private final Connection connection;
        private boolean inTransaction;
        private boolean changed;

        Watched(Connection connection) {
            this.connection = connection;
        }

        @Override
        public Object invoke(Object self, Method method, Object[] given) throws Throwable {
            if (method.getName().equals("equals")) {
                return given[0] != null
                        && Proxy.isProxyClass(given[0].getClass())
                        && equals(Proxy.getInvocationHandler(given[0]));
            }
            Object result = call(connection, method, given);
            if (!(result instanceof Statement statement)) {
                return result;
            }
            return proxy(
                    method.getReturnType(),
                    (unused, inner, values) -> inner.getName().equals("execute")
                            ? execute(statement, (String) (values == null ? given : values)[0], inner, values)
                            : call(statement, inner, values));
        }

        private Object execute(Statement statement, String sql, Method method, Object[] values) throws Throwable {
            boolean commits = sql.equals("COMMIT") && changed;
            if (commits) {
                step();
            }
            Object result = call(statement, method, values);
            // Scratch tables are temporary, and a table that was there already gives a warning.
            boolean changes = CHANGE.matcher(sql).matches()
                    ? statement.getUpdateCount() > 0 && !sql.contains("_coldgate_match")
                    : DEFINITION.matcher(sql).matches() && statement.getWarnings() == null;
            if (commits || (changes && !inTransaction)) {
                step();
            }
            inTransaction = sql.equals("START TRANSACTION")
                    || (inTransaction && !sql.equals("COMMIT") && !sql.equals("ROLLBACK"));
            changed = inTransaction && (changed || changes);
            return result;
        }
    }
}
