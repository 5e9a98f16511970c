"""links: which node or cable of an allocation is bad?"""
