package io.coldgate.gateway;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.coldgate.gateway.protocol.ResultPackets;
import io.coldgate.gateway.testing.MainSources;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Lexer;
import io.coldgate.sql.lexer.Token;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Imports run one way, and each large library is known to few packages. */
class ArchitectureTest {
    private static final Pattern QUALIFIED_CLASS = Pattern.compile("(io\\.coldgate(?:\\.[a-z0-9]+)+)\\.[A-Z]");
    private static final Map<String, Path> SOURCES = MainSources.byClassName();
    private static final JavaClasses MAIN = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("io.coldgate")
            .that(DescribedPredicate.describe(
                    "main code", type -> SOURCES.containsKey(type.getName().replaceFirst("\\$.*", ""))));

    /** Maven enforces this too, but not against a dependency that someone adds to a pom. */
    @ParameterizedTest
    @CsvSource({
        "core, archive jobs sql plan execution gateway",
        "archive, jobs plan execution gateway",
        "jobs, plan execution gateway",
        "sql, archive jobs plan execution gateway",
        "plan, jobs execution gateway",
        "execution, gateway"
    })
    void aModuleDoesNotImportThoseAboveIt(String module, String above) {
        noClasses()
                .that()
                .resideInAnyPackage(packagesOf(module))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(packagesOf(above))
                .check(MAIN);
    }

    @ParameterizedTest
    @CsvSource({
        "io.netty.., gateway",
        "org.apache.calcite.., plan",
        "org.apache.parquet.., archive.parquet jobs.snapshot",
        "software.amazon.., archive.store core.mysql"
    })
    void aLibraryIsKnownOnlyWhereItIsWrapped(String library, String users) {
        noClasses()
                .that()
                .resideOutsideOfPackages(packagesOf(users))
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library)
                .check(MAIN);
    }

    /** Everything else reads the syntax tree, or what the one-pass scan has found. */
    @Test
    void onlyTheSqlModuleReadsTokens() {
        noClasses()
                .that()
                .resideOutsideOfPackages(packagesOf("sql"))
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Token.class, Lexer.class)
                .check(MAIN);
    }

    /** The exceptions use tokens to find or respell a piece of text, and not to guess what it means. */
    @Test
    void noAnalysisInTheSqlModuleReadsTokens() {
        noClasses()
                .that()
                .resideInAnyPackage(packagesOf("sql"))
                .and()
                .resideOutsideOfPackages(packagesOf("sql.lexer sql.parser sql.scan sql.text"))
                .and()
                .haveNameNotMatching(".*\\.(QueryStructure|ParsedSql|ParsedProgram|NormalForm)")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Token.class, Lexer.class)
                .check(MAIN);
    }

    /** Reads the sources, since class files lose the use of a constant, and two modules are not on the class path. */
    @Test
    void noPackagesImportEachOther() {
        Map<String, Set<String>> imports = new TreeMap<>();
        SOURCES.forEach((name, file) -> QUALIFIED_CLASS
                .matcher(MainSources.read(file))
                .results()
                .map(found -> found.group(1))
                .filter(other -> !other.equals(packageOf(name)))
                .forEach(imports.computeIfAbsent(packageOf(name), unused -> new TreeSet<>())::add));
        assertThat(imports.get("io.coldgate.archive.scan")).contains("io.coldgate.archive.catalog");
        Set<String> acyclic = new HashSet<>();
        imports.keySet().forEach(start -> requireNoCycle(List.of(start), imports, acyclic));
    }

    private static void requireNoCycle(List<String> path, Map<String, Set<String>> imports, Set<String> acyclic) {
        String last = path.get(path.size() - 1);
        if (acyclic.contains(last)) {
            return;
        }
        for (String next : imports.getOrDefault(last, Set.of())) {
            List<String> longer = Stream.concat(path.stream(), Stream.of(next)).toList();
            if (path.contains(next)) {
                fail("a cycle of imports: " + String.join(" -> ", longer.subList(path.indexOf(next), longer.size())));
            }
            requireNoCycle(longer, imports, acyclic);
        }
        acyclic.add(last);
    }

    @Test
    void everyPackageSaysWhatBelongsInIt() {
        assertThat(SOURCES.keySet().stream()
                        .map(ArchitectureTest::packageOf)
                        .distinct()
                        .filter(name -> {
                            Path info = SOURCES.get(name + ".package-info");
                            return info == null || !MainSources.read(info).startsWith("/**");
                        }))
                .as("packages without a documented package-info.java")
                .isEmpty();
    }

    private static String packageOf(String className) {
        return className.substring(0, className.lastIndexOf('.'));
    }

    private static String[] packagesOf(String names) {
        return Stream.of(names.split(" "))
                .map(name -> "io.coldgate." + name + "..")
                .toArray(String[]::new);
    }

    @Test
    void everyErrorOfTheGatewaysOwnComesFromTheRegistry() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(Refusal.class, SqlError.class, ResultPackets.class)
                .should()
                .callConstructor(SqlError.class, int.class, String.class, byte[].class)
                .check(MAIN);
    }
}
