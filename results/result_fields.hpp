// The JSON keys of each part of a result, listed once for the writer and the reader.
//
// The methods of `io` take a key and a member:
//   required:  always written, and an error if missing
//   nullable:  always written; as null if it is empty and no list
//   optional:  written unless empty
//   flattened: an optional whose own fields stand here, present if the key is
#pragma once

#include "experiments/result.hpp"

#include <concepts>

namespace evcheck::result_fields {

/// A register's value, written as a hex string.
template <typename Word>
struct Hex {
    Word& value;
};
template <typename Word>
Hex(Word&) -> Hex<Word>;

template <typename Type, typename Wanted>
concept MaybeConst = std::same_as<std::remove_const_t<Type>, Wanted>;

void fields(auto& io, MaybeConst<RawConfig> auto& raw) {
    io.required("config", Hex{raw.config});
    io.required("config1", Hex{raw.config1});
    io.optional("config2", Hex{raw.config2});
}

void fields(auto& io, MaybeConst<Location> auto& location) {
    io.required("file", location.file);
    io.optional("line", location.line);
}

void fields(auto& io, MaybeConst<TableInUse> auto& table) {
    io.required("source", table.source);
    io.optional("table", table.table);
    io.nullable("version", table.version);
}

void fields(auto& io, MaybeConst<CpuGroup> auto& group) {
    io.required("id", group.id);
    io.required("cpus", group.cpus);
}

void fields(auto& io, MaybeConst<Claim> auto& claim) {
    io.required("source", claim.source);
    io.optional("table", claim.table);
    io.optional("version", claim.version);
    io.optional("event", claim.event);
    fields(io, claim.raw);
    io.flattened("file", claim.location);
}

void fields(auto& io, MaybeConst<Response> auto& response) {
    io.required("workload", response.workload);
    io.required("caused", response.caused);
    io.required("counted", response.counted);
}

void fields(auto& io, MaybeConst<Check> auto& check) {
    io.required("experiment", check.experiment);
    io.required("verdict", check.verdict);
    io.required("reason", check.reason);
    io.optional("quantity", check.quantity);
    io.optional("event", check.event);
    io.optional("pmu", check.pmu);
    io.flattened("config", check.raw);
    io.optional("socket", check.socket);
    io.optional("node", check.node);
    io.optional("measured", check.measured);
    io.optional("reference", check.reference);
    io.optional("against", check.against);
    io.optional("ratio", check.ratio);
    io.optional("uncertainty", check.uncertainty);
    io.optional("tolerance", check.tolerance);
    io.optional("expected", check.expected);
    io.optional("odd_one_out", check.odd_one_out);
    io.optional("experimental", check.experimental);
    io.sources(check);
    io.optional("claims", check.claims);
    io.optional("responses", check.responses);
}

void fields(auto& io, MaybeConst<Count> auto& count) {
    io.required("event", count.event);
    io.nullable("scope", count.scope);
    io.nullable("value", count.value);
    io.required("unit", count.unit);
    io.required("state", count.state);
    io.optional("enabled_ns", count.enabled_ns);
    io.optional("running_ns", count.running_ns);
    io.optional("run", count.run);
    io.optional("idle", count.idle);
    io.optional("pmu", count.pmu);
    io.optional("cgroup", count.cgroup);
    io.optional("time", count.time);
    io.optional("running_percent", count.running_percent);
    io.optional("variation_percent", count.variation_percent);
    io.optional("line", count.line);
    io.optional("cpus", count.cpus);
}

void fields(auto& io, MaybeConst<Run> auto& run) {
    io.required("kernel", run.kernel);
    io.required("cpu", run.cpu);
    io.required("node", run.node);
    io.required("bytes", run.bytes);
    io.required("seconds", run.seconds);
    io.required("trial", run.trial);
    io.optional("idle_seconds", run.idle_seconds);
    io.optional("placed", run.placed);
    io.required("stayed_on_cpu", run.stayed_on_cpu);
}

void fields(auto& io, MaybeConst<Subject> auto& subject) {
    io.required("quantity", subject.quantity);
    io.required("events", subject.events);
    io.optional("pmu", subject.pmu);
    fields(io, subject.raw);
    io.optional("claims", subject.claims);
    io.optional("experimental", subject.experimental);
    io.optional("refusal", subject.refusal);
    io.optional("only_overcounts", subject.only_overcounts);
}

void fields(auto& io, MaybeConst<ControlRun> auto& control) {
    io.required("workload", control.workload);
    io.required("operations", control.operations);
    io.optional("depends_on_others", control.depends_on_others);
}

void fields(auto& io, MaybeConst<Trial> auto& trial) {
    io.required("experiment", trial.experiment);
    io.optional("kernel", trial.kernel);
    io.optional("socket", trial.socket);
    io.optional("node", trial.node);
    io.optional("home_socket", trial.home_socket);
    io.optional("subjects", trial.subjects);
    io.optional("controllers", trial.controllers);
    io.optional("home_agents", trial.home_agents);
    io.optional("expected", trial.expected);
    io.optional("likely", trial.likely);
    io.required("tolerance", trial.tolerance);
    io.optional("skipped", trial.skipped);
    io.optional("swept_bits", Hex{trial.swept_bits});
    io.optional("bit_claims", trial.bit_claims);
    io.optional("control", trial.control);
    io.optional("may_fall_short", trial.may_fall_short);
    io.optional("disputed_entry", trial.disputed_entry);
    io.optional("may_be_silent", trial.may_be_silent);
}

void fields(auto& io, MaybeConst<ExpectedReads> auto& expected) {
    io.optional("socket", expected.socket);
    io.required("bytes", expected.bytes);
}

void fields(auto& io, MaybeConst<Total> auto& total) {
    io.required("event", total.event);
    io.nullable("scope", total.scope);
    io.required("value", total.value);
    io.required("unit", total.unit);
    io.optional("bytes", total.bytes);
    io.required("rows", total.rows);
    io.optional("estimated", total.estimated);
}

void fields(auto& io, MaybeConst<Result> auto& result) {
    io.optional("file", result.file);
    io.nullable("host", result.identity.host);
    io.nullable("cpu", result.identity.cpu);
    io.nullable("microcode", result.identity.microcode);
    io.nullable("kernel", result.identity.kernel);
    io.nullable("time", result.identity.time);
    io.nullable("version", result.identity.version);
    io.optional("interrupted", result.interrupted);
    io.optional("sockets", result.identity.sockets);
    io.optional("nodes", result.identity.nodes);
    io.nullable("tables", result.identity.tables);
    io.optional("elapsed_seconds", result.elapsed_seconds);
    io.optional("target", result.target);
    io.optional("unsure_bounds", result.has_unsure_bounds);
    io.optional("whole_machine", result.is_whole_machine);
    io.optional("expected_reads", result.expected_reads);
    io.required("checks", result.checks);
    io.optional("entries_tested", result.entries_tested);
    io.nullable("notes", result.notes);
    io.optional("totals", result.totals);
    io.optional("trials", result.trials);
    io.nullable("runs", result.runs);
    io.required("counts", result.counts);
}

} // namespace evcheck::result_fields
