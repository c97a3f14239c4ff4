package io.coldgate.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.type.TypeReference;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.catalog.RehearsalCatalog;
import io.coldgate.archive.parquet.FileIndex;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.jobs.compare.Difference;
import io.coldgate.jobs.snapshot.ExportSchema;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Renaming something in Java must not change what is stored, or what scripts read. */
class StoredNamesTest {
    /** Stored JSON is read through a {@link TypeReference}, so those lead to every stored type. */
    @Test
    void everyStoredFieldStatesItsJsonName() {
        Set<Class<?>> stored = new HashSet<>();
        for (JavaClass type : new ClassFileImporter()
                .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
                .importPackages("io.coldgate")) {
            if (type.isAssignableTo(TypeReference.class)) {
                collect(type.reflect().getGenericSuperclass(), stored);
            }
        }
        assertThat(stored).contains(Manifest.class, ArchiveFile.class, ArchiveFile.State.class, FileIndex.class);
        assertThat(stored.stream().flatMap(StoredNamesTest::storedFields).filter(field -> !isPinned(field)))
                .as("fields that need @JsonProperty with a name")
                .isEmpty();
    }

    /** These constants reach the catalog, the configuration, metrics or reports by their names. */
    @Test
    void visibleConstantsKeepTheirNames() {
        assertNames(ArchiveFile.State.class, "COPIED VALIDATED ADMITTING PURGING PURGED RETIRED ABANDONED SWEPT");
        assertNames(JobRecord.State.class, "COPYING VALIDATING VALIDATED IMPORTED PURGING DONE ABANDONED");
        assertNames(RehearsalCatalog.Verdict.class, "SAME REORDERED DIFFERENT REFUSED TOO_SLOW CHANGED");
        assertNames(Difference.Problem.class, "MISSING EXTRA CHANGED DUPLICATE ORPHAN DAMAGED");
        assertNames(ExportSchema.Unverified.class, "BIT BOOLEAN CHARSET DATE FLOAT GEOMETRY JSON TIME TIMESTAMP");
        assertNames(
                ScanStats.Counter.class,
                "FILES_READ FILES_PRUNED_BY_RANGE FILES_PRUNED_BY_BLOOM ROW_GROUPS_READ ROW_GROUPS_PRUNED_BY_RANGE ROW_GROUPS_PRUNED_BY_BLOOM PAGES_READ PAGES_PRUNED ARCHIVED_ROWS STAGED_ROWS THAWED_ROWS REQUESTS BYTES");
        assertNames(ServerSettings.Tls.class, "DISABLED PREFERRED REQUIRED VERIFY_CA VERIFY_IDENTITY");
        assertNames(
                TypeFamily.class,
                "INTEGER DECIMAL FLOAT DOUBLE BIT YEAR DATE DATETIME TIMESTAMP TIME TEXT ENUM SET JSON BINARY GEOMETRY");
    }

    private static void assertNames(Class<? extends Enum<?>> type, String names) {
        assertThat(Stream.of(type.getEnumConstants()).map(Enum::name).collect(Collectors.toSet()))
                .as(type.getName())
                .contains(names.split(" "));
    }

    private static void collect(Type type, Set<Class<?>> stored) {
        if (type instanceof ParameterizedType generic) {
            collect(generic.getRawType(), stored);
            Stream.of(generic.getActualTypeArguments()).forEach(argument -> collect(argument, stored));
        } else if (type instanceof Class<?> plain) {
            if (plain.isArray()) {
                collect(plain.componentType(), stored);
            } else if (plain.getName().startsWith("io.coldgate.") && stored.add(plain)) {
                storedFields(plain).forEach(field -> collect(field.getGenericType(), stored));
            }
        }
    }

    private static Stream<Field> storedFields(Class<?> type) {
        return Stream.of(type.getDeclaredFields())
                .filter(field -> type.isEnum() ? field.isEnumConstant() : !Modifier.isStatic(field.getModifiers()));
    }

    private static boolean isPinned(Field field) {
        JsonProperty name = field.getAnnotation(JsonProperty.class);
        return name != null && !name.value().isEmpty();
    }
}
