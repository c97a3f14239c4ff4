package io.coldgate.gateway;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.coldgate.gateway.protocol.Results;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Imports run one way, and each large library is known to one module. */
class ArchitectureTest {
    private static final JavaClasses MAIN = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("io.coldgate");

    @ParameterizedTest
    @CsvSource({"storage, io.coldgate.planner..", "storage, io.coldgate.gateway..", "planner, io.coldgate.gateway.."})
    void aModuleDoesNotImportThoseAboveIt(String module, String above) {
        noClasses()
                .that()
                .resideInAPackage("io.coldgate." + module + "..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage(above)
                .check(MAIN);
    }

    @ParameterizedTest
    @CsvSource({
        "gateway, io.netty..",
        "planner, org.apache.calcite..",
        "storage, org.apache.parquet..",
        "storage, software.amazon.."
    })
    void onlyOneModuleKnowsALibrary(String module, String library) {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.coldgate." + module + "..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library)
                .check(MAIN);
    }

    @Test
    void everyErrorOfTheGatewaysOwnComesFromTheRegistry() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(Refusal.class, SqlError.class, Results.class)
                .should()
                .callConstructor(SqlError.class, int.class, String.class, byte[].class)
                .check(MAIN);
    }
}
