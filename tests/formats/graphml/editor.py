"""What yEd does to a file, going by files that it has saved."""

import copy

from lxml import etree

import tensorgraph as tg

G = "{http://graphml.graphdrawing.org/xmlns}"


class Editor:
    def __init__(self, graph):
        self.root = etree.fromstring(tg.dumps(graph, "graphml"))
        self.graph = self.root.find(f"{G}graph")

    def _key(self, element, name):
        domain = etree.QName(element).localname
        return self.root.find(f"{G}key[@for='{domain}'][@attr.name='{name}']").get("id")

    def get(self, element, name):
        return element.findtext(f"{G}data[@key='{self._key(element, name)}']")

    def set(self, element, **properties):
        for name, value in properties.items():
            key = self._key(element, name)
            data = element.find(f"{G}data[@key='{key}']")
            (etree.SubElement(element, f"{G}data", key=key) if data is None else data).text = value
        return element

    def node(self, name, key="name"):
        return next(node for node in self.root.iter(f"{G}node") if self.get(node, key) == name)

    def edge(self, source, target):
        source, target = self.node(source).get("id"), self.node(target).get("id")
        return self.graph.find(f".//{G}edge[@source='{source}'][@target='{target}']")

    def move(self, edge, **ends):
        edge.attrib.update({end: self.node(name).get("id") for end, name in ends.items()})
        return edge

    def connect(self, source, target, **properties):
        edge = self.move(etree.SubElement(self.graph, f"{G}edge"), source=source, target=target)
        return self.set(edge, **properties)

    def add(self, **properties):
        node = etree.SubElement(self.graph, f"{G}node", id=f"new{len(self.graph)}")
        return self.set(node, **properties)

    def paste(self, name):
        twin = copy.deepcopy(self.node(name))
        twin.set("id", "pasted")
        self.graph.append(twin)
        return twin

    def delete(self, element):
        ids = {node.get("id") for node in element.iter(f"{G}node")}
        for edge in self.graph.findall(f".//{G}edge"):
            if ids & {edge.get("source"), edge.get("target")}:
                edge.getparent().remove(edge)
        element.getparent().remove(element)

    def saved(self, kind="folder"):
        """The file with new ids, in another order, with groups of one kind and text as CDATA."""
        root = copy.deepcopy(self.root)
        keys = {key.get("id"): f"d{i}" for i, key in enumerate(root.findall(f"{G}key")[::-1])}
        for key in root.findall(f"{G}key"):
            key.set("id", keys[key.get("id")])
        for data in root.iter(f"{G}data"):
            data.set("key", keys[data.get("key")])
            if data.text and "]]>" not in data.text:
                data.text = etree.CDATA(data.text)
        ids = {}
        for graph in list(root.iter(f"{G}graph")):
            owner = graph.getparent()
            prefix = "" if owner is root else f"{owner.get('id')}::"
            if owner is not root:
                owner.set("yfiles.foldertype", kind)
            for i, node in enumerate(graph.findall(f"{G}node")[::-1]):
                ids[node.get("id")] = f"{prefix}n{i}"
                node.set("id", f"{prefix}n{i}")
                graph.append(node)
        graphs = {graph.getparent().get("id"): graph for graph in root.iter(f"{G}graph")}
        for edge in list(root.iter(f"{G}edge"))[::-1]:
            ends = [ids[edge.get(end)] for end in ("source", "target")]
            edge.attrib.update(dict(zip(("source", "target"), ends)))
            folders = {end.rpartition("::")[0] or None for end in ends}
            graphs[folders.pop() if len(folders) == 1 and kind == "folder" else None].append(edge)
        return etree.tostring(root, xml_declaration=True, encoding="UTF-8")

    def load(self):
        return tg.loads(self.saved())
