#include "eventdb/cpu_models.hpp"
#include "eventdb/database.hpp"
#include "support/catch.hpp"

namespace evcheck::test {

TEST_CASE("an id with a stepping, as a host has, finds the same tables and PMUs as one without") {
    Database database = load_database({.all_cpus = true});
    REQUIRE(database.cpus().size() > 50);
    for (const CpuId& listed : database.cpus()) {
        INFO(to_string(listed));
        CpuId host = listed;
        host.stepping = listed.stepping.value_or(3);
        CHECK_FALSE(database.tables_for(host).empty());
        CHECK(database.tables_for(host) == database.tables_for(listed));

        database.set_machine({listed}, {Pmu{"cpu"}});
        CHECK(database.machine_pmus(host).size() == 1);
        database.set_machine({host}, {Pmu{"cpu"}});
        CHECK(database.machine_pmus(listed).size() == 1);
    }
}

} // namespace evcheck::test
