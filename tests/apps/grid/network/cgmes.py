"""A 20 kV CGMES model: a source, a breaker, a 4 ohm line and a 9 MW load, which is then at 0.9 pu."""

NAMESPACES = {2: "http://iec.ch/TC57/2013/CIM-schema-cim16#", 3: "http://iec.ch/TC57/CIM100#"}
PROFILES = {
    "EQ": ("EquipmentCore", "CoreEquipment-EU"),
    "SSH": ("SteadyStateHypothesis", "SteadyStateHypothesis-EU"),
    "TP": ("Topology", "Topology-EU"),
    "SV": ("StateVariables", "StateVariables-EU"),
}
NEEDS = {"SSH": ["EQ"], "TP": ["EQ"], "SV": ["SSH", "TP"]}
TERMINALS = [("G", 1, "A"), ("Q1", 1, "A"), ("Q1", 2, "B"), ("L", 1, "B"), ("L", 2, "C"), ("P", 1, "C")]


def element(kind, name, defines=True, **fields):
    """A field is Class_attribute; a value that starts with # or http is a reference."""
    fields |= {"IdentifiedObject_name": name} if defines else {}
    body = "".join(
        f'<cim:{tag} rdf:resource="{value}"/>'
        if str(value).startswith(("#", "http"))
        else f"<cim:{tag}>{value}</cim:{tag}>"
        for tag, value in ((field.replace("_", "."), value) for field, value in fields.items())
    )
    identity = f'rdf:ID="{name}"' if defines else f'rdf:about="#{name}"'
    return f"<cim:{kind} {identity}>{body}</cim:{kind}>"


def write_cgmes(folder, version, solved_kv=18, **more):
    """`more` adds elements to a profile. With no `solved_kv`, there is no solution."""
    cim, inside = NAMESPACES[version], {"Equipment_EquipmentContainer": "#VL"}
    bodies = {
        "EQ": [
            element("BaseVoltage", "KV", BaseVoltage_nominalVoltage=20),
            element("Substation", "S"),
            element("VoltageLevel", "VL", VoltageLevel_BaseVoltage="#KV", VoltageLevel_Substation="#S"),
            element("ExternalNetworkInjection", "G", RegulatingCondEq_RegulatingControl="#RC", **inside),
            element(
                "RegulatingControl",
                "RC",
                RegulatingControl_Terminal="#G1",
                RegulatingControl_mode=f"{cim}RegulatingControlModeKind.voltage",
            ),
            element("Breaker", "Q1", **inside),
            element(
                "ACLineSegment",
                "L",
                ACLineSegment_r=4,
                ACLineSegment_x=0.01,
                ACLineSegment_bch=0,
                ACLineSegment_gch=0,
                Conductor_length=1,
            ),
            element("EnergyConsumer", "P", **inside),
            *(
                element("ConnectivityNode", node, ConnectivityNode_ConnectivityNodeContainer="#VL")
                for node in "ABC"
            ),
            *(
                element(
                    "Terminal",
                    f"{owner}{end}",
                    Terminal_ConductingEquipment=f"#{owner}",
                    Terminal_ConnectivityNode=f"#{node}",
                    ACDCTerminal_sequenceNumber=end,
                )
                for owner, end, node in TERMINALS
            ),
        ],
        "SSH": [
            element(
                "ExternalNetworkInjection",
                "G",
                False,
                ExternalNetworkInjection_referencePriority=1,
                ExternalNetworkInjection_p=0,
                ExternalNetworkInjection_q=0,
                RegulatingCondEq_controlEnabled="true",
            ),
            element(
                "RegulatingControl",
                "RC",
                False,
                RegulatingControl_enabled="true",
                RegulatingControl_targetValue=20,
            ),
            element("Breaker", "Q1", False, Switch_open="false"),
            element("EnergyConsumer", "P", False, EnergyConsumer_p=9, EnergyConsumer_q=0),
            *(
                element("Terminal", f"{owner}{end}", False, ACDCTerminal_connected="true")
                for owner, end, _ in TERMINALS
            ),
        ],
        "TP": [
            *(
                element(
                    "TopologicalNode",
                    f"T{node}",
                    TopologicalNode_BaseVoltage="#KV",
                    TopologicalNode_ConnectivityNodeContainer="#VL",
                )
                for node in "ABC"
            ),
            *(
                element("ConnectivityNode", node, False, ConnectivityNode_TopologicalNode=f"#T{node}")
                for node in "ABC"
            ),
        ],
        "SV": [
            element(
                "SvVoltage", "V", SvVoltage_TopologicalNode="#TC", SvVoltage_v=solved_kv, SvVoltage_angle=0
            )
        ],
    }
    if not solved_kv:
        del bodies["SV"]
    for name, body in bodies.items():
        needs = "".join(f'<md:Model.DependentOn rdf:resource="urn:uuid:{n}"/>' for n in NEEDS.get(name, ()))
        (folder / f"{name}.xml").write_text(
            f'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:cim="{cim}"'
            ' xmlns:md="http://iec.ch/TC57/61970-552/ModelDescription/1#">'
            f'<md:FullModel rdf:about="urn:uuid:{name}"><md:Model.profile>'
            f"http://iec.ch/TC57/ns/CIM/{PROFILES[name][version - 2]}/{version}"
            f"</md:Model.profile>{needs}</md:FullModel>"
            f"{''.join(body + more.get(name, []))}</rdf:RDF>"
        )
    return [folder / f"{name}.xml" for name in bodies]
