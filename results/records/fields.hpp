// Each record lists its fields and their keys once, for both reading and writing.
#pragma once

#include <concepts>
#include <type_traits>

#include "results/records/records.hpp"

namespace numagauge::stored {

// A writer visits a const record, and a reader one that it fills.
template <typename Record, typename Wanted>
concept Is = std::same_as<std::remove_const_t<Record>, Wanted>;

void for_each_field(Is<Ratio> auto& record, const auto& visit) {
  visit("name", record.name);
  visit("metric", record.metric);
  visit("reference", record.reference);
  visit("inverse", record.inverse);
  visit("factor", record.factor);
}

void for_each_field(Is<Recipe> auto& record, const auto& visit) {
  visit("shell", record.shell);
  visit("slurm", record.slurm);
  visit("needs_numagauge", record.needs_numagauge);
}

void for_each_field(Is<CaseFacts> auto& record, const auto& visit) {
  visit("pages", record.pages);
  visit("schedule", record.schedule);
  visit("effort", record.effort);
  visit("pages_advice", record.pages_advice);
  visit("schedule_advice", record.schedule_advice);
  visit("advice_implies_schedule", record.advice_implies_schedule);
  visit("is_baseline", record.is_baseline);
  visit("pays_off_later", record.pays_off_later);
  visit("serial_case", record.serial_case);
  visit("rivals", record.rivals);
  visit("distance", record.distance);
  visit("fits_cache", record.fits_cache);
  visit("command", record.command);
  visit("recipe", record.recipe);
  visit("note", record.note);
  visit("part_of_machine", record.part_of_machine);
  visit("judged", record.judged);
}

void for_each_field(Is<CaseInfo> auto& record, const auto& visit) {
  visit("name", record.name);
  visit("section", record.section);
  visit("axes", record.axes);
  visit("fidelity", record.fidelity);
  visit("cache_resident", record.cache_resident);
  visit("ratios", record.ratios);
  visit("facts", record.facts);
  visit("warnings", record.warnings);
}

void for_each_field(Is<AxisInfo> auto& record, const auto& visit) {
  visit("name", record.name);
  visit("role", record.role);
}

void for_each_field(Is<Section> auto& record, const auto& visit) {
  visit("title", record.title);
  visit("metric", record.metric);
  visit("also", record.also);
  visit("x", record.x);
  visit("series", record.series);
  visit("x_metric", record.x_metric);
  visit("reading", record.reading);
  visit("pivot", record.pivot);
  visit("labels", record.labels);
}

void for_each_field(Is<BenchmarkInfo> auto& record, const auto& visit) {
  visit("name", record.name);
  visit("summary", record.summary);
  visit("metric", record.metric);
  visit("axes", record.axes);
  visit("sections", record.sections);
  visit("notes", record.notes);
  visit("cases", record.cases);
  visit("inputs", record.inputs);
  visit("looks", record.looks);
}

void for_each_field(Is<Measure> auto& record, const auto& visit) {
  visit("name", record.name);
  visit("value", record.value);
  visit("unit", record.unit);
  visit("better", record.better);
}

void for_each_field(Is<Repetition> auto& record, const auto& visit) {
  visit("benchmark", record.benchmark);
  visit("case", record.name);
  visit("round", record.round);
  visit("counted", record.counted);
  visit("status", record.status);
  visit("reason", record.reason);
  visit("metrics", record.metrics);
  visit("real_seconds", record.real_seconds);
  visit("cpu_seconds", record.cpu_seconds);
  visit("iterations", record.iterations);
  visit("warnings", record.warnings);
  visit("stint", record.stint);
  visit("heat", record.heat);
}

void for_each_field(Is<BankRecord> auto& record, const auto& visit) {
  visit("id", record.id);
  visit("node", record.node);
  visit("kind", record.kind);
  visit("bytes", record.bytes);
  visit("socket", record.socket);
}

void for_each_field(Is<ClusterRecord> auto& record, const auto& visit) {
  visit("id", record.id);
  visit("bank", record.bank);
  visit("cpus", record.cpus);
  visit("steal_order", record.steal_order);
  visit("siblings", record.siblings);
  visit("socket", record.socket);
  visit("distances", record.distances);
  visit("position", record.position);
}

void for_each_field(Is<MachineRecord> auto& record, const auto& visit) {
  visit("model", record.model);
  visit("sockets", record.sockets);
  visit("cores", record.cores);
  visit("all_cores", record.all_cores);
  visit("cpus", record.cpus);
  visit("nodes", record.nodes);
  visit("all_nodes", record.all_nodes);
  visit("distances_known", record.distances_known);
  visit("vendor", record.vendor);
  visit("all_sockets", record.all_sockets);
  visit("nodes_per_socket", record.nodes_per_socket);
}

void for_each_field(Is<MappingRecord> auto& record, const auto& visit) {
  visit("layout", record.layout);
  visit("fidelity", record.fidelity);
  visit("channels", record.channels);
  visit("scratchpad_bytes", record.scratchpad_bytes);
  visit("machine", record.machine);
  visit("banks", record.banks);
  visit("clusters", record.clusters);
}

void for_each_field(Is<CounterRecord> auto& record, const auto& visit) {
  visit("groups", record.groups);
  visit("missing", record.missing);
  visit("scopes", record.scopes);
  visit("unreliable", record.unreliable);
}

void for_each_field(Is<DimmRecord> auto& record, const auto& visit) {
  visit("locator", record.locator);
  visit("socket", record.socket);
  visit("channel", record.channel);
  visit("bytes", record.bytes);
  visit("type", record.type);
  visit("speed_mts", record.speed_mts);
  visit("rated_speed_mts", record.rated_speed_mts);
  visit("width_bits", record.width_bits);
}

void for_each_field(Is<MemoryRecord> auto& record, const auto& visit) {
  visit("source", record.source);
  visit("missing", record.missing);
  visit("slots", record.slots);
  visit("channels", record.channels);
  visit("speed_mts", record.speed_mts);
  visit("type", record.type);
}

void for_each_field(Is<Context> auto& record, const auto& visit) {
  visit("date", record.date);
  visit("host_name", record.host_name);
  visit("label", record.label);
  visit("command", record.command);
  visit("options", record.options);
  visit("repetitions", record.repetitions);
  visit("build", record.build);
  visit("settings", record.settings);
  visit("slurm", record.slurm);
  visit("room", record.room);
  visit("mapping", record.mapping);
  visit("counters", record.counters);
  visit("memory", record.memory);
  visit("virtual_machine", record.virtual_machine);
  visit("imported", record.imported);
}

}  // namespace numagauge::stored
