package io.coldgate.gateway;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.coldgate.gateway.protocol.ResultPackets;
import io.coldgate.gateway.testing.MainSources;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Imports run one way, and each large library is known to few packages. */
class ArchitectureTest {
    private static final Map<String, Path> SOURCES = MainSources.byClassName();
    private static final JavaClasses MAIN = new ClassFileImporter()
            .importPackages("io.coldgate")
            .that(DescribedPredicate.describe(
                    "main code", type -> SOURCES.containsKey(type.getName().replaceFirst("\\$.*", ""))));

    /** Maven enforces this too, but not against a dependency that someone adds to a pom. */
    @ParameterizedTest
    @CsvSource({
        "core, archive jobs sql plan execution gateway",
        "archive, jobs sql plan execution gateway",
        "jobs, sql plan execution gateway",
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
